# ruff: noqa: RUF001
"""Untampered texts, written for these tests."""

ESSAY = (
    "I moved to Ohio in 2019, and the first thing I noticed was the color of the light. "
    "It falls on a city that takes its history seriously: OK, maybe too seriously!\n\n"
    "Zoe, my neighbor, keeps an exact copy of each Illinois map (all 140 of them). "
    "I believe she will receive a medal from the government, because her laboratory "
    "is a beautiful place. Nobody else would organize the entire archive so well."
)

REAL_TEXTS = [
    "Он сказал, что у нас с ней всё хорошо, а сор и роса — это слова. Ура!",
    "Ура!",
    "А о сер",
    "Я купил iPhone и ноутбук Dell, а у неё есть SMS-ки о Wi-Fi.",
    "Україна — це країна, і її столиця Київ, а ріка — Дніпро.",
    "Вона жила там рiк, а потiм поїхала додому.",
    "Ο Νίκος και η Μαρία πήγαν στο σπίτι. ΟΧΙ, ΤΟ ΕΙΠΑ.",
    "你好，世界！今天是二〇二四年（星期一）：ＯＫ？\u3000好。",
    "ＮＨＫのニュースでＷＩＮＤＯＷＳ１０を見ました。\u3000葛\U000e0100城です。",
    "안녕하세요, 저는 Python을 배웁니다.",
    "من می\u200cخواهم کتاب\u200cها را در سال ۱۴۰۱ بخوانم.",
    "यह क्\u200dष २०२० का वाक्य है।",
    "مرحبا بالعالم، هذا نص عام ١٥٠ \u200f(Google)\u200f.",
    "שלום עולם, ראיתי סוס וגם קניתי \u200eiPhone וGoogle אתמול.",
    "ภาษา\u200bไทย\u200bง่าย ๑๐",
    "The Hebrew וGoogle means “and Google”, says the שלום dictionary.",
    "Բարեւ աշխարհ, սա օր է։",
    "ᎣᏏᏲ ᏙᎯᏧ ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ",
    "Bu sır değil, tıp sınavı kısa sürdü.",
    "Bu bir sır",
    "Tiếng Việt có nhiều dấu, rất đẹp.",
    "Příliš žluťoučký kůň úpěl ďábelské ódy.",
    "„Größere Straßen“, sagte er – für 5 €.",
    "Zoë Saldaña met Søren, Łukasz and Barış Yıldız at the café.",
    "Tolstoy wrote «Все счастливые семьи похожи друг на друга, а у нас с ней иначе» in 1877.",
    "The motto γνῶθι σεαυτόν and Ο ΒΙΟΣ ΒΡΑΧΥΣ are Greek.",
    "The СССР ended in 1991.",
    "An α-helix of 5 μm has ρ = 0.3 and σ = 2; TNFα, IFNγ and ERα bind at Δt, with hν = 3×4.",
    "Let 𝑥 ∈ ℝ and 𝑓(𝑥) = 𝑎𝑥 + 𝑏, with the ℓ2 norm in chapter Ⅴ at 300 \u212a.",
    "Let 𝑠𝑖𝑛(𝑥) and 𝑙𝑜𝑔 𝑛 be at their 𝑚𝑎𝑥.",
    "Anıl met Akın in Kadıköy.",
    "It is pronounced /ˈɡɑːdən/.",
    "The digit ۱ and the letter ו look alike.",
    "👨\u200d👩\u200d👧\u200d👦 👩🏽\u200d💻 ❤\ufe0f\u200d🔥",
    "🏳\ufe0f\u200d🌈 1\ufe0f\u20e3 ℹ\ufe0f 🇩🇪",
    "❤\ufe0f" * 12,
    "Go 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f!",
]
