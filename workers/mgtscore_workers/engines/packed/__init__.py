"""Our own forward pass for BERT's and DeBERTa's kin, over windows laid end to end."""
