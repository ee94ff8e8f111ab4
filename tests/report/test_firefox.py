"""The formulas and the layout in real headless Firefox, driven by WebDriver BiDi."""

import json
import re
import shutil
import subprocess
from itertools import count

import pytest

client = pytest.importorskip("websockets.sync.client", reason="websockets is not installed")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="Firefox is not on the PATH")


@pytest.fixture(scope="module")
def send(tmp_path_factory):
    """Send a command to a Firefox of this module's own, and return its result."""
    profile = tmp_path_factory.mktemp("profile")
    command = FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port", "0"
    numbers = count()

    def run(method, **params):
        socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
        answer = json.loads(socket.recv(timeout=120))
        assert answer["type"] == "success", answer
        return answer["result"]

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            address = next(filter(None, (re.search(r"ws://\S+", line) for line in firefox.stderr)))
            with client.connect(f"{address[0]}/session", proxy=None, max_size=None) as socket:
                run("session.new", capabilities={})
                yield run
        finally:
            firefox.terminate()


@pytest.fixture
def visit(send, written):
    """Open the page 390 px wide, and return a way to run a script in it."""

    def open_page(address=""):
        tab = send("browsingContext.create", type="tab")["context"]
        send("browsingContext.setViewport", context=tab, viewport={"width": 390, "height": 800})
        url = (written / "report.html").as_uri() + address
        send("browsingContext.navigate", context=tab, url=url, wait="complete")

        def evaluate(script):
            done = send(
                "script.evaluate", expression=script, target={"context": tab}, awaitPromise=True
            )
            assert done["type"] == "success", done
            return done["result"].get("value")

        return evaluate

    return open_page


@pytest.mark.slow
def test_formulas_are_typeset_and_nothing_is_cut_off_on_a_phone(visit, layout):
    layout(visit())


def test_an_address_gives_the_search_and_the_place(visit):
    evaluate = visit("?q=eq.+8&show=refuted#claim-eq8")
    shown = "document.querySelectorAll('#catalogue > :not([hidden])')"
    assert (
        evaluate(f"[...{shown}].map((entry) => [entry.id, entry.open]).join()") == "claim-eq8,true"
    )
    assert 0 < evaluate(f"{shown}[0].getBoundingClientRect().top") < 100
