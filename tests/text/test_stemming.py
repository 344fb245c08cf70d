import pytest

from memctl import Memory
from tests.helpers import texts, write_topic

FORMS = {
    "резервная копия": "Резервные копии базы хранятся месяц",
    "тестовый стенд": "Тестового стенда больше нет",
    "Зачем нам нужна валидация?": "Формы валидируются на сервере",
    "διακομιστής": "Οι διακομιστές είναι στην Αθήνα",
    "خادم": "الخادم في القاهرة",
    "लड़का": "लड़कों ने काम किया",
    "guardar": "Las copias se guardan un mes",
    "sauvegarder": "Les bases sont sauvegardées le mardi",
    "Sicherung": "Sicherungen bleiben einen Monat",
    "servidor": "Os servidores ficam em Lisboa",
    "pagamento": "I pagamenti passano da Stripe",
    "databas": "Databaserna ligger i Lund",
    "palvelin": "Palvelinta ei saa sammuttaa",
    "sunucu": "Sunucular Ankara'da",
}


@pytest.mark.parametrize("model", ["Xenova/all-MiniLM-L6-v2", "none"])
def test_another_form_of_a_word_is_found(store, monkeypatch, model):
    monkeypatch.setenv("MEMCTL_MODEL", model)
    write_topic(store, "notes", *FORMS.values())
    memory = Memory(store)
    found = {query: [match.text for match in memory.retrieve(query) if match.why.get("keywords")] for query in FORMS}
    assert found == {query: [text] for query, text in FORMS.items()}


def test_an_english_word_is_not_stemmed_as_a_foreign_one(memory, store):
    write_topic(store, "notes", "Corn is delivered on Mondays", "Где это было и почему, никто не знает")
    assert texts(memory.retrieve("corner")) == texts(memory.retrieve("Где это и почему?")) == []
