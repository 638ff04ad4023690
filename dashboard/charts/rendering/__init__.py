"""From a picture to a HoloViews object, and on to Bokeh and to SVG."""
