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
