# ruff: noqa: RUF001
"""Texts that are long enough to judge, written for these tests."""

from scoring import texts

HUMANS = texts(240, seed=1, words=(40, 60))
OTHERS = texts(120, seed=2, words=(40, 60))

LEARNER = (
    "In my opinion is very importent for the childrens to learning a other lenguage becouse when "
    "they grow up they can finded better job. Last year i goed to London with my familly and i "
    "dont understanded nothing, so now i studing every days for can speak more good."
)
GERMAN = (
    "Gestern bin ich mit dem Zug nach Hamburg gefahren, weil meine Schwester dort seit einem Jahr "
    "wohnt. Wir haben lange am Hafen gesessen, über alte Zeiten gesprochen und am Abend in einem "
    "kleinen Lokal Fisch gegessen, bevor es wieder zu regnen begann."
)
RUSSIAN = (
    "Вчера я поехал на поезде в другой город, потому что там уже год живёт моя сестра. Мы долго "
    "сидели у реки, говорили о прошлом, а вечером ужинали в маленьком кафе, пока снова не пошёл "
    "дождь и не стало совсем темно."
)
CHINESE = (
    "昨天我坐火车去了上海，因为我的姐姐已经在那里住了一年。我们在江边坐了很久，谈起了小时候的事情，"
    "晚上又在一家小饭馆里吃了鱼，直到天又下起雨来才慢慢走回家。"
)
THAI = (
    "เมื่อวานนี้ฉันนั่งรถไฟไปเชียงใหม่เพราะพี่สาวของฉันอาศัยอยู่ที่นั่นมาหนึ่งปีแล้ว"
    "เรานั่งคุยกันริมแม่น้ำเป็นเวลานานและกินปลาในร้านเล็กตอนเย็น"
)
CODE = """
def count_words(lines, stop_words=()):
    counts = {}
    for line in lines:
        for word in line.lower().split():
            if word not in stop_words:
                counts[word] = counts.get(word, 0) + 1
    return sorted(counts.items(), key=lambda pair: pair[1])
"""
TABLE = "\n".join(f"{year} north {year * 7 % 1000}.5 {year * 13}" for year in range(1980, 2020))
