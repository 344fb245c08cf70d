from tests.helpers import texts
from tests.team.helpers import write_rules


def test_an_obsolete_entry_of_the_team_comes_after_the_owners_current_one(repo, here):
    write_rules(repo, "tools", old := "OUTDATED: the job queue is RabbitMQ")
    here.add(current := "Background jobs go through SQS")
    assert texts(here.retrieve("which job queue do we use now?")) == [current, old]
