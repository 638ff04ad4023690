"""The per-state work of every solver, written once for the CPU and for CUDA.

These files are not imported from here. `build` copies them into the cache beside a generated
``model.py`` (declared in ``model.pyi``) and ``loops.py``, once for each model and target. States,
controls and slacks are tuples there, so the compiler unrolls every dimension. Throughout, `x` is a
state, `w` a disturbance, `p` the model's constants, and `levels` place each control between its
lower (0) and upper (1) bound.
"""
