"""Counts from tiktoken's cl100k_base, recorded so that tests need neither its vocabulary nor memctl's own counter."""

COUNTS = {
    "The ferry is inspected by the night shift": 8,
    "Dana prefers short answers with the command first": 9,
    "Kubernetes rollouts use readinessProbe and PodDisruptionBudget": 12,
    "Avoid std::vec<&mut T> in fn run() { x[i] += 1; }": 21,
    "Set MAX_RETRY_COUNT=5 in ~/.config/app/settings.toml": 13,
    "Fixed in 4be1a09c7f3d2e8b6a5c9d0e1f2a3b4c5d6e7f80": 40,
    "The icon is KCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpL": 37,
    "Ports 5432, 6379 and 8443 since 2026-03-14T09:30": 24,
    "发布前先运行测试并清理缓存目录": 14,
    "猫は窓の外を静かに見ている": 17,
    "배포는 금요일에 하지 않는다": 16,
    "Развёртывание идёт по вторникам": 16,
    "Η συνάντηση γίνεται κάθε Τρίτη": 27,
    "बैठक हर मंगलवार को होती है": 27,
    "Die Schnittstellenbeschreibung liegt im Übergabeordner": 14,
    "Siobhan Oyelaran and Wojciech Nakagawa own ngrok": 17,
    "Shipped 🚀🎉 and reviewed 👩\u200d💻": 16,
}


def at_least(text):
    """No more than tiktoken's count: what is recorded for the samples in the text, and one for each other word."""
    total = 0
    for sample, count in COUNTS.items():
        total += text.count(sample) * (count - 1)  # After a space, a first word may take a token less.
        text = text.replace(sample, " ")
    return total + len(text.split())
