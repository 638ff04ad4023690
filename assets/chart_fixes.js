// Corrections to how Panel drives Plotly and Bokeh, made once for a page.
const MILLISECONDS_TO_PAINT = 500;
const MILLISECONDS_TO_FINISH_DRAWING = 3000;

if (window.Plotly && !Plotly.corrected) {
  const { relayout, purge } = Plotly;
  Plotly.corrected = true;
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
  // A first 3D view holds the page up for a second or two, so flat charts are painted before it.
  const turns = new WeakMap();
  for (const name of ["newPlot", "react"]) {
    const draw = Plotly[name];
    Plotly[name] = (plot, figure, layout = figure.layout, config = figure.config) => {
      // By default a scene is drawn at twice the screen's resolution, which costs four times as much.
      if (config) config.plotGlPixelRatio = Math.min(Math.max(devicePixelRatio, 1), 2);
      if (layout?.scene && !turns.has(plot)) {
        turns.set(plot, new Promise((go) => setTimeout(go, MILLISECONDS_TO_PAINT)));
      }
      const now = () => draw(plot, figure, layout, config);
      return turns.get(plot)?.then(now) ?? now();
    };
  }
  // A plot that is purged while it is being drawn throws an error.
  Plotly.purge = (plot) => setTimeout(() => purge(plot), MILLISECONDS_TO_FINISH_DRAWING);
}

// A page that is resized while a plot is being added lays that plot out before it has a layout.
const plotView = Bokeh.Models.Plot.prototype.default_view.prototype;
if (!plotView.corrected) {
  plotView.corrected = true;
  for (const name of ["measure_layout", "_compute_layout", "after_layout"]) {
    const step = plotView[name];
    plotView[name] = function () {
      if (this.layout) step.call(this);
    };
  }
}
