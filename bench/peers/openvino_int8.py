"""OpenVINO: static int8 by NNCF's recipe for transformers, which includes SmoothQuant."""

import threading
from functools import partial

import openvino

from mgtscore_workers.engines.builds import built
from mgtscore_workers.engines.samples import sample_texts
from mgtscore_workers.text import preprocess
from peers.onnx_export import exported
from peers.processor import weight_bits
from peers.script import padded


def load(task, streams, threads):
    path = task.checkpoint.build_path(f"peer-openvino-int{weight_bits()}.xml")
    settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": streams * threads}
    model = openvino.Core().compile_model(built(path, partial(_quantize, task)), "CPU", settings)
    own = threading.local()

    def forward(ids, mask):
        if not hasattr(own, "request"):
            own.request = model.create_infer_request()
        # Only an asynchronous request runs on the streams' own threads.
        own.request.start_async([ids, mask])
        own.request.wait()
        return own.request.get_output_tensor().data.copy()

    return forward


def _quantize(task, path):
    import nncf

    windows = task.windows([preprocess(text, task.profile) for text in sample_texts("probe")])
    overflow_fix = nncf.OverflowFix.ENABLE if weight_bits() < 8 else nncf.OverflowFix.DISABLE
    model = nncf.quantize(
        openvino.Core().read_model(exported(task.checkpoint)),
        nncf.Dataset([padded([window], task.checkpoint.pad_id) for window in windows]),
        subset_size=len(windows),
        model_type=nncf.ModelType.TRANSFORMER,
        advanced_parameters=nncf.AdvancedQuantizationParameters(overflow_fix=overflow_fix),
    )
    openvino.save_model(model, path, compress_to_fp16=False)
