// Two corrections to how Panel drives Plotly, made once for a page.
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
  // A plot that is purged while it is being drawn throws an error.
  Plotly.purge = (plot) => setTimeout(() => purge(plot), MILLISECONDS_TO_FINISH_DRAWING);
}
