"""`make servers`: the providers' scenario on real Cyrus and Courier, which it downloads."""

from contextlib import closing

import pytest

from tests.servers.unpacked import Courier, Cyrus
from tests.support.scenario import live_through
from tests.support.scene import Scene


@pytest.fixture(scope="module", params=[Cyrus, Courier])
def server(request):
    with request.param() as running:
        yield running


def test_first_start_sort_drag_rescue_restart(server):
    with closing(Scene(server, prefix=server.prefix)) as scene:
        live_through(scene)
