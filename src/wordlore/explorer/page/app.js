// Stores the page's state in the URL fragment, and renders the view that the state selects.

const getElement = (id) => document.getElementById(id);
// A notebook displays the page in a srcdoc iframe, which has no URL.
const HAS_URL = location.protocol !== "about:";

class App {
  state = {};

  constructor(contents) {
    this.contents = contents;
    this.spaces = contents.sets.map((set) => new Space(set));
    this.views = {
      map: { name: "Map", render: renderWordView },
      why: { name: "Why", render: renderWhyView, question: "What makes two words alike?" },
      analogy: { name: "Analogy", render: renderAnalogyView, question: "This is to that as what is to what?" },
      axes: { name: "Axes", render: renderAxesView, question: "Where do words fall between opposites?" },
      ...(contents.moved && {
        moved: { name: "Moved", render: renderMovedView, question: "Which words changed most?" },
      }),
      about: { name: "About", render: renderAboutView },
    };
    this.plot = new Plot(getElement("plot"), [getElement("sets"), document.querySelector(".tools")]);
    this.cameraController = new CameraController(
      this.plot,
      (row) => this.navigate({ word: this.plot.scene.words[row] }),
      () => this.saveCamera(),
    );
  }

  get space() {
    return (this.state.set === "2" && this.spaces[1]) || this.spaces[0];
  }

  start() {
    const onSearch = (word) => {
      getElement("search").querySelector("input").value = "";
      // On a touch screen, the on-screen keyboard would cover the result.
      if (matchMedia("(pointer: coarse)").matches) document.activeElement.blur();
      this.navigate({ word });
    };
    const label = "Search for a word";
    getElement("search").append(
      createWordInput({ name: "search", placeholder: label, "aria-label": label, enterkeyhint: "search" }, onSearch),
    );
    getElement("title").textContent = this.contents.title;
    getElement("home").onclick = (event) => {
      event.preventDefault();
      this.navigate({});
    };
    getElement("zoom-in").onclick = () => this.cameraController.moveCamera(0, 0, 1.6);
    getElement("zoom-out").onclick = () => this.cameraController.moveCamera(0, 0, 1 / 1.6);
    getElement("zoom-all").onclick = () => {
      this.cameraController.animateTo(DEFAULT_CAMERA);
      this.saveCamera(DEFAULT_CAMERA);
    };
    getElement("save-picture").onclick = () =>
      this.plot.canvas.toBlob((blob) => downloadBlob(`${document.title}.png`, blob));
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.matches("input, textarea")) return;
      event.preventDefault();
      getElement("search").querySelector("input").focus();
    });
    const renderFromUrl = () => this.renderState(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
    addEventListener("popstate", renderFromUrl);
    renderFromUrl();
    document.body.removeAttribute("aria-busy");
  }

  /** Returns the URL fragment for `state`. The selected set of vectors is kept unless `state.set` is defined. */
  buildUrlHash(state) {
    return `#${new URLSearchParams(Object.entries({ set: this.state.set, ...state }).filter(([, value]) => value))}`;
  }

  navigate(state) {
    const hash = this.buildUrlHash(state);
    if (HAS_URL && hash !== location.hash) history.pushState(null, "", hash);
    this.renderState(Object.fromEntries(new URLSearchParams(hash.slice(1))));
  }

  saveCamera({ x, y, zoom } = this.plot.camera) {
    const at = [x, y, zoom].map((value) => +value.toFixed(5)).join("_");
    if (HAS_URL) history.replaceState(null, "", this.buildUrlHash({ ...this.state, at }));
  }

  renderState({ at = "", ...state }) {
    const [previousState, focused] = [this.state, document.activeElement];
    this.state = state;
    const view = Object.hasOwn(this.views, state.view) ? state.view : "map";
    const { panel, scene } = this.views[view].render(this.space, state);
    getElement("panel").replaceChildren(...filterChildren([panel]));
    if (state.word !== previousState.word || state.view !== previousState.view) getElement("panel").scrollTop = 0;
    getElement("panel").querySelector(".result, .notice")?.scrollIntoView({ block: "nearest" });
    this.renderNavigation(view);
    // Restore the keyboard focus, or move it to the panel if the focused element no longer exists.
    if (!focused.isConnected) (getElement(focused.id) ?? getElement("panel")).focus({ preventScroll: true });
    getElement("status").textContent = getElement("panel").querySelector(".notice, .result, h1")?.textContent ?? "";
    document.title = [state.word, this.contents.title].filter(Boolean).join(" · ");
    this.plot.canvas.lang = this.space.language ?? "";

    const hasNewPoints = scene.points !== this.plot.scene?.points;
    const [x, y, zoom] = at.split("_").map(Number);
    this.plot.setScene(scene);
    this.cameraController.animateTo(
      [x, y, zoom].every(Number.isFinite) && zoom > 0 ? { x, y, zoom } : this.cameraController.computeFocusCamera(),
      hasNewPoints,
    );
  }

  renderNavigation(currentView) {
    const { state } = this;
    const createTab = ([view, { name }]) => {
      const target = { view: view !== "map" && view, word: ["map", "why"].includes(view) && state.word };
      return createLink(target, { id: `tab-${view}`, "aria-current": view === currentView && "page" }, name);
    };
    const createSetLink = (space, i) =>
      createLink(
        { ...state, set: i ? "2" : "" },
        { id: `set-${i}`, "aria-current": space === this.space },
        createBidiText(space.name),
      );
    getElement("tabs").replaceChildren(...Object.entries(this.views).map(createTab));
    getElement("sets").replaceChildren(...(this.spaces.length > 1 ? this.spaces.map(createSetLink) : []));
  }
}

const app = new App(await readContents());
app.start();
