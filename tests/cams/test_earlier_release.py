"""What a host and a client of the release before leases are sent."""

import msgspec
import pytest

import cams
from cams._attention import plans, requests
from tests.cams.support import society
from tests.cams.test_leases import with_pilot
from tests.cams.test_reconcile import KEYS, SPREAD, Model


def test_orders_hold_no_lease_since_such_a_host_would_refuse_them_all():
    model = Model()
    model.apply(with_pilot(SPREAD, host="ai"))
    tables = {it.name: msgspec.to_builtins(it.node) for it in plans.assignments(model.desired, KEYS)["ai"]}
    assert not tables["pilot"].keys() & {"lease", "relieves"}


def test_such_a_client_is_told_why_it_cannot_steer_while_a_lease_lasts():
    with cams.launch(with_pilot(society(), lease=600)) as live:
        with pytest.raises(cams.SocietyError, match="too old"):
            live.client._ask(requests.AskSociety())
        live.client.remove("pilot")
        assert live.client._ask(requests.AskSociety()).society == live.client.society()
