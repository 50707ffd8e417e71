"""A real Chromium for the console's tests. `DCA_CHROMIUM` names one that is not on the PATH."""

import contextlib
import io
import json
import os
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000
FEATURES_OFF = (
    # For each test, these would load two pages of the toolbar and start a process that is never used.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess,"
    # Playwright's own list, which this one replaces.
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,DialMediaRouteProvider,GlobalMediaControls,HttpsFirstBalancedModeAutoEnable,"
    "HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,"
    "PreconnectToSearch,SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning,Translate"
)
# Playwright itself turns off updates, sync and background requests. No name but loopback's resolves.
FLAGS = [
    "--disable-gpu-compositing",  # Compositing through software WebGL costs more than the page itself.
    "--disable-gpu-rasterization",
    f"--disable-features={FEATURES_OFF}",
    "--disable-quic",
    "--enable-unsafe-swiftshader",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--mute-audio",
]
# All of the first-person view's code runs, but its pixels are filled only for `colours_in`.
UNPAINTED = """for (const name of ["clear", "drawArrays"]) {
    const paint = WebGL2RenderingContext.prototype[name];
    WebGL2RenderingContext.prototype[name] = function (...options) {
        if (window.isLookedAt) paint.apply(this, options);
    };
}"""


def chromium_path():
    # Not the headless shell, which keeps a core busy for as long as a page has locked the pointer.
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("DCA_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if path is None:
        reason = "no Chromium on the PATH; install it, or name one in DCA_CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return path


@contextlib.contextmanager
def chromium():
    path = chromium_path()
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=FLAGS) as browser,
    ):
        yield browser


class Tabs:
    """Opens pages, and notes every script error and every request that leaves the console."""

    def __init__(self, browser):
        # Few pixels and no frames between the game's own, since the processor draws them all.
        self.context = browser.new_context(
            viewport={"width": 480, "height": 600}, device_scale_factor=0.5, reduced_motion="reduce"
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.add_init_script(UNPAINTED)
        self.faults = []

    def open(self, address, on_update=None):
        page = self.context.new_page()
        if on_update:
            page.on("websocket", lambda it: it.on("framereceived", lambda text: on_update(json.loads(text))))
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("request", lambda request: self._check(request.url, address.partition("#")[0]))
        page.goto(address)
        return page

    def _check(self, url, address):
        if not url.startswith(address):
            self.faults.append(f"asked for {url}")


def until_topic(page, name, condition):
    """Wait, within the page, for a condition in JavaScript on the topic of that name."""
    page.evaluate(f"""async () => {{
        const {{ topics, watch }} = await import("./link.js");
        const holds = ({name}) => {name} && {condition};
        await new Promise((resolve, reject) => {{
            const check = () => holds(topics.{name}) && resolve();
            watch("{name}", null, check);
            check(); // A topic is sent only when it changes, which it may have done already.
            setTimeout(() => reject(new Error("gave up on the topic {name}")), {PATIENCE_MS});
        }});
    }}""")


def without_webgl(tabs):
    """For the pages that are opened from now on. It would cost more than all the rest."""
    tabs.context.add_init_script("""
        const { getContext } = HTMLCanvasElement.prototype;
        HTMLCanvasElement.prototype.getContext = function (kind, ...options) {
            return kind === "webgl2" ? null : getContext.call(this, kind, ...options);
        };""")
    return tabs


def open_wide(tabs, address):
    """A page of 1,280 by 800 pixels, without WebGL."""
    without_webgl(tabs)
    page = tabs.open(address)
    page.set_viewport_size({"width": 1280, "height": 800})
    return page


def colours_in(camera):
    """How many the first-person view has, once it is painted."""
    camera.evaluate("""async () => {
        const { publish, topics } = await import("./link.js");
        window.isLookedAt = true;
        publish({ engaged: topics.engaged }); // So that a still picture, too, is drawn again.
    }""")
    picture = Image.open(io.BytesIO(camera.screenshot()))
    camera.evaluate("() => (window.isLookedAt = false)")
    return len(picture.getcolors(1 << 24))


def loose_links(page):
    """The paths of the society's graph that do not begin at a card."""
    return page.evaluate("""() => {
        const origin = document.getElementById("links").getBoundingClientRect();
        const cards = [...document.querySelectorAll(".node")].map((card) => card.getBoundingClientRect());
        return [...document.querySelectorAll("#links path")].filter((path) => {
            const { x, y } = path.getPointAtLength(0);
            const isAt = ({ left, right, top, bottom }) =>
                [left, right].some((side) => Math.abs(origin.x + x - side) < 1)
                && [-16, 0, 16].some((shift) => Math.abs(origin.y + y + shift - (top + bottom) / 2) < 1);
            return !cards.some(isAt);
        }).map((path) => path.getAttribute("d"));
    }""")


def labels_cut_off(page):
    """The words of whatever is on show and is too wide for its box."""
    return page.evaluate("""() => [...document.querySelectorAll("#bar *, main *")]
        .filter((each) => each instanceof HTMLElement && each.clientWidth && each.innerText.trim())
        .filter((each) => each.scrollWidth > each.clientWidth + 1)
        .map((each) => `${each.tagName}#${each.id}.${each.className}: ${each.innerText.slice(0, 60)}`)""")
