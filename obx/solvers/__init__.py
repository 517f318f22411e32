"""SAT and SMT solvers, and the algorithms on sets that several searches share."""
