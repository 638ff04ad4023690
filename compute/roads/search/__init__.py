"""A road is improved: the genetic search, which puts each candidate through the other stages."""
