"""Keywords in every script, and the model that the notes' language needs."""

import tomllib

import pytest
from conftest import found, put

from vikingfs.config import DEFAULT_MODEL, MULTILINGUAL_MODEL

RUSSIAN = {
    "котёл.md": "Газовый котёл обслуживают каждый год в октябре, мастер приходит утром.",
    "суп.md": "Чечевицу нужно варить двадцать минут, а потом добавить тмин и соль.",
    "поездка.md": "Поезд в Казань уходит в пятницу вечером, билеты лежат в синей папке.",
}


@pytest.mark.parametrize(
    ("note", "decoy", "query"),
    [
        ("ذَهَبَ الطَّالِبُ إِلَى المَكْتَبَةِ", "الطقس جميل اليوم", "المكتبة"),
        ("اشتريت كتـــابا عن إيطاليا", "الطقس جميل اليوم", "ايطاليا"),
        ("שָׁלוֹם לְכֻלָּם", "בוקר טוב", "שלום"),
        ("Купили ёлку на рынке", "Купили хлеб на рынке", "елки"),
        ("Ο καφές είναι έτοιμος", "Το τσάι είναι έτοιμο", "ΚΑΦΕΣ"),
        ("Toplantı İzmir'de olacak", "Toplantı Ankara'da olacak", "izmir"),
        ("मेरी किताबें अलमारी में हैं", "मेरी चाय मेज़ पर है", "अलमारी"),
        ("رقم الغرفة ٤١٧", "رقم الغرفة ٥٢٠", "417"),
        ("会議は東京都の本社で開かれます", "旅行は京都の寺を巡ります", "東京"),
        ("我的猫喜欢睡在窗台上", "我的狗喜欢跑步", "猫"),
        ("내일 도서관에서 만나요", "내일 식당에서 만나요", "도서관"),
        ("ＰＤＦファイルを送った", "写真を送った", "pdf"),
        ("Die Schiff\u00adfahrt auf dem Rhein", "Die Wanderung am Rhein", "Schifffahrt"),
    ],
)
def test_a_word_is_found_as_people_type_it(make, note, decoy, query):
    hits = make({"a.md": decoy, "b.md": note}).find(query).hits
    assert (hits[0].uri, hits[0].text) == ("viking://b.md", note)
    assert all(hit.score < hits[0].score for hit in hits[1:])


@pytest.mark.parametrize(("one", "other"), [("ข้าว", "ข่าว"), ("काम", "कम"), ("かぎ", "かき"), ("мой", "мои́ка")])
def test_marks_that_change_a_word_are_kept(make, one, other):
    ws = make({"a.md": one, "b.md": other})
    assert found(ws, one)[0] == "a.md" and found(ws, other)[0] == "b.md"


def test_each_note_is_stemmed_by_its_own_language(make):
    ws = make(
        {
            "de.md": "Wir haben die alten Häuser in der Stadt gesehen und sind dann mit dem Zug gefahren.",
            "es.md": "Los niños estaban cantando en el patio de la escuela con sus amigos.",
            "en.md": "We were painting the fences. Потом читали книги.",
        }
    )
    assert [found(ws, word) for word in ("Haus", "cantar", "paints", "книгами")] == [
        ["de.md"],
        ["es.md"],
        ["en.md"],
        ["en.md"],
    ]


@pytest.mark.parametrize(
    ("note", "query"),
    [
        ("W sierpniu jedziemy pociągiem do Krakowa, już kupiłem bilety.", "pociąg"),
        ("Mechanik wymienił opony w samochodzie i to się opłaciło.", "samochod"),
        ("Klíče od bytu jsou u sousedů v přízemí.", "klíč"),
        ("Çocuğun ilaçları mutfaktaki küçük dolapta.", "çocuk"),
        ("Çocuğun ilaçları mutfaktaki küçük dolapta.", "ilaç"),
        ("बच्चों की किताबें नई हैं", "किताब"),
        ("वह हिन्दी पढ़ती है", "हिंदी"),
        ("המפתחות נמצאים בירושלים", "ירושלים"),
        ("قسط\u200cهای وام را بدهیم", "قسط"),
        ("Новий комп’ютер", "компʼютер"),
    ],
)
def test_a_language_with_only_a_list_of_endings(make, note, query):
    assert found(make({"a.md": "Nothing of the kind.", "b.md": note}), query) == ["b.md"]


def test_vietnamese_accents_count_but_may_be_left_out(make):
    ws = make({"friend.md": "Bạn của tôi ở gần đây.", "table.md": "Cái bàn của tôi ở trong bếp rất cũ."})
    assert found(ws, "bàn")[0] == "table.md" and found(ws, "bạn")[0] == "friend.md"
    assert found(ws, "cai ban trong bep")[0] == "table.md"


def test_the_language_setting_overrides_each_note(make):
    notes = {"a.md": "Gesammelte Zeitungen", "b.md": "We were painting the fences."}
    ws = make(notes, config='language = "german"\n')
    assert found(ws, "Zeitung") == ["a.md"] and found(ws, "paints") == []
    assert found(make(config='language = "none"\n'), "Zeitung") == []


def test_without_a_model_that_knows_it_an_off_topic_question_is_refused(make):
    ws = make(RUSSIAN, model=True, config=f'[embedding]\nmodel = "{DEFAULT_MODEL}"\n')
    assert ws.recall("Почему вымерли динозавры?").refused and ws.recall("恐竜はいつ絶滅したのですか").refused
    assert "октябре" in ws.recall("Когда обслуживают котёл?").text


def test_a_new_foreign_workspace_gets_the_multilingual_model_and_says_so(cli, make, root):
    put(root, RUSSIAN)
    cli("init")
    assert cli("status", "--json")["advice"] == []
    assert MULTILINGUAL_MODEL in cli("sync").stdout
    assert tomllib.loads((root / ".vikingfs/config.toml").read_text())["embedding"] == {"model": MULTILINGUAL_MODEL}
    ws = make(model=True, sync=False)
    assert ws.sync().notices == [] and ws.status().advice == []
    assert found(ws, "how long do lentils cook")[0] == "суп.md"
    assert "октябре" in ws.recall("When is the boiler serviced?").text
    assert ws.recall("Почему вымерли динозавры?").refused and ws.recall("恐竜はいつ絶滅したのですか").refused


def test_a_workspace_that_has_vectors_keeps_its_model_and_is_advised(make, root):
    ws = make({"a.md": "The heating is serviced each October."}, model=True)
    settings = (root / ".vikingfs/config.toml").read_bytes()
    assert ws.status().advice == []
    put(root, RUSSIAN)
    assert ws.sync().notices == [] and (root / ".vikingfs/config.toml").read_bytes() == settings
    assert MULTILINGUAL_MODEL in ws.status().advice[0]


def test_an_empty_workspace_waits_for_its_first_text(make, root):
    ws = make(model=True)
    put(root, RUSSIAN)
    assert MULTILINGUAL_MODEL in ws.sync().notices[0]
