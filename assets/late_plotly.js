// Stands in for Plotly until a 3D view is wanted. Plotly is half of all that a page would load.
{
  const MILLISECONDS_TO_PAINT = 500;
  const MILLISECONDS_TO_FINISH_DRAWING = 3000;
  const turns = new WeakMap();
  let loading;

  // A first 3D view holds the page up for a second or two, so flat charts are painted before it.
  const painted = () =>
    new Promise((go) => setTimeout(requestAnimationFrame, MILLISECONDS_TO_PAINT, () => setTimeout(go)));

  const load = () =>
    (loading ??= new Promise((go, fail) => {
      const { src } = document.querySelector("script[src*='/panel.min.js']");
      const script = document.createElement("script");
      script.src = new URL("bundled/plotlyplot/plotly-VERSION.min.js", src);
      script.onload = () => go(correct(window.Plotly));
      script.onerror = () => {
        loading = undefined;
        fail(new Error("Plotly could not be loaded."));
      };
      document.head.append(script);
    }));

  const inTurn = (name) => async (plot, figure, layout = figure.layout, config = figure.config) => {
    // By default a scene is drawn at twice the screen's resolution, which costs four times as much.
    if (config) config.plotGlPixelRatio = Math.min(Math.max(devicePixelRatio, 1), 2);
    if (!turns.has(plot)) turns.set(plot, painted());
    await turns.get(plot);
    return (await load())[name](plot, figure, layout, config);
  };
  const drawing = { newPlot: inTurn("newPlot"), react: inTurn("react") };

  // Corrects how Panel drives Plotly, and returns Plotly's own ways to draw.
  function correct(Plotly) {
    const { newPlot, react, relayout, purge } = Plotly;
    // Panel resizes every plot after any change to the page, even to the size that it has.
    Plotly.relayout = (plot, change, ...rest) => {
      const { width, height } = plot._fullLayout ?? {};
      const idle = Object.keys(change).length === 2 && change.width === width && change.height === height;
      return idle ? Promise.resolve(plot) : relayout(plot, change, ...rest);
    };
    // It resizes it again after each drawing, which draws the whole scene a second time.
    const { resize } = Plotly.Plots;
    Plotly.Plots.resize = (plot) => {
      const { width, height } = plot._fullLayout ?? {};
      const idle = Math.abs(plot.clientWidth - width) <= 1 && Math.abs(plot.clientHeight - height) <= 1;
      return idle ? Promise.resolve(plot) : resize(plot);
    };
    // A plot that is purged while it is being drawn throws an error.
    Plotly.purge = (plot) => setTimeout(() => purge(plot), MILLISECONDS_TO_FINISH_DRAWING);
    Object.assign(Plotly, drawing);
    return { newPlot, react };
  }

  window.Plotly = { ...drawing, purge() {}, relayout: async (plot) => plot };
}
