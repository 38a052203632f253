use crate::check;

#[test]
fn each_access_is_held_against_its_halo_over_the_bounds_of_the_launch() {
    check(
        "op = Operator(Eq(g, f[x + 2, y] + f[x, y - 3]))
op(x_M=10, y_m=2)
op(x_M=-2, y_m=-8)
op(x=40, y_m=2)
#  ^^^^ out-of-bounds: with `x_M` at 11, `f` is read at x = 13, which is 1 point above its halo of 1
_ = op(x_M=10)
#   ^^^^^^^^^^ out-of-bounds: 2 points below
op(x_m=5, x_M=4)
op(x_m=5, x_M=3)
#         ^^^^^ invalid-range
Operator(Eq(g, f[x + 2, y], subdomain=grid.interior))()
Operator(Eq(g[x, 0], f[x.symbolic_max + 1, 10]))()",
    );
}

#[test]
fn a_thin_halo_is_found_without_the_size_of_the_grid() {
    check(
        "def run(n):
    thin = Function(name='thin', grid=Grid(shape=(n,)), space_order=(4, 2, 1))
    op = Operator(Eq(thin, thin.dx))
    op.apply()
  # ^^^^^^^^^^ out-of-bounds: 1 point above its halo of 1",
    );
}

#[test]
fn time_is_bounded_by_what_is_saved_and_not_by_a_ring() {
    check(
        "op = Operator(Eq(kept.forward, kept.backward + u))
op()
op(t_m=1, t=8)
op(time_m=0)
#  ^^^^^^^^ out-of-bounds: time = -1
op(time=9)
#  ^^^^^^ out-of-bounds: written at time = 10
ring = Operator(Eq(u.forward, u.dt))
ring(time_M=1000, dt=1)
_ = ring(dt=1)
#   ^^^^^^^^^^ missing-argument: `time_M`
_ = ring(time_M=1)
#   ^^^^^^^^^^^^^^ missing-argument: `dt`
Operator(Eq(u.forward, u.dt), subs={grid.time_dim.spacing: 0.1})(time_M=1)",
    );
}

#[test]
fn snapshots_need_a_slot_for_every_step_that_they_keep() {
    check(
        "def snapshots(name, factor):
    every = ConditionalDimension(name + '_t', parent=grid.time_dim, factor=factor)
    return TimeFunction(name=name, grid=grid, save=5, time_dim=every)
op = Operator([Eq(u.forward, u + 1), Eq(snapshots('s', 4), u)])
op()
op(time_M=19)
op(time_M=20)
#  ^^^^^^^^^ out-of-bounds: s_t = 5
op(time_M=20, s=snapshots('sparser', 5))",
    );
}

#[test]
fn an_override_must_fit_what_it_replaces_and_the_other_functions() {
    check(
        "op = Operator(Eq(u.forward, u + f))
small = Grid(shape=(6, 6))
w, h = TimeFunction(name='w', grid=small, space_order=2), Function(name='h', grid=small)
op(time_M=1, u=w, f=h)
op(time_M=1, u=u, f=f.data_with_halo)
op(time_M=1, f=f.data)
#            ^^^^^^^^ shape-mismatch: `f` has 10 points in `x`, but `u` has 12
op(time_M=1, f=u)
#            ^^^ shape-mismatch: has 2 dimensions
op(time_M=1, u=kept)
#            ^^^^^^ time-size-mismatch: a time buffer of 2 slots, but its value has 10
op(time_M=1, f=g)
#            ^^^ shape-mismatch: compiled for a halo of 1
op(time_M=1, f=np.ones((14, 12)))
#            ^^^^^^^^^^^^^^^^^^^ dtype-mismatch: float64
op(time_M=2.0)
#  ^^^^^^^^^^ dtype-mismatch
rec = SparseTimeFunction(name='rec', grid=grid, npoint=2, nt=8)
both = Operator(rec.interpolate(kept))
_ = both()
#   ^^^^^^ time-size-mismatch: 8 steps",
    );
}

#[test]
fn blocks_exist_in_three_dimensions_and_must_nest() {
    check(
        "v = TimeFunction(name='v', grid=Grid(shape=(20, 12, 8)), space_order=2)
op = Operator(Eq(v.forward, v.laplace), opt=('advanced', {'blocklevels': 2}))
op(time_M=1, x0_blk0_size=20, x0_blk1_size=5, y0_blk0_size=7)
op(time_M=1, x0_blk1_size=5)
#            ^^^^^^^^^^^^^^ invalid-block-size: its parent's 16
op(time_M=1, y0_blk0_size=8, y_m=5)
#            ^^^^^^^^^^^^^^ invalid-block-size: which has 7
op(time_M=1, z0_blk0_size=2)
#            ^^^^^^^^^^^^^^ unknown-argument
Operator(Eq(u.forward, u.laplace))(time_M=1, x0_blk0_size=2)
#                                            ^^^^^^^^^^^^^^ unknown-argument",
    );
}

#[test]
fn a_name_is_unknown_only_where_all_that_could_bring_it_is_known() {
    check(
        "op = Operator(Eq(f, Constant(name='speed') * g))
op(sped=2, dt=1, h_x=1, x_size=12, autotune=True)
#  ^^^^^^ unknown-argument
op(time_M=1)
#  ^^^^^^^^ unknown-argument
Operator(Eq(f, g), language='openmp')(nthreads=2)
def run(model, **options):
    Operator(Eq(u.forward, u.dt))(**options)
    other = Operator(Eq(u.forward, model.m * u))
    #                              ^^^^^^^ not-analyzed
    other(vp=model.vp)
configuration['ignore-unknowns'] = True
op(sped=2)",
    );
}

#[test]
fn what_devito_refuses_or_ignores_is_found_where_it_is_written() {
    check(
        "a = f.dx2
#   ^^^^^ invalid-construct: needs a `space_order` of at least 2
b = g.dz
#   ^^^^ invalid-construct: no dimension `z`
c = g.forward
#   ^^^^^^^^^ invalid-construct: does not depend on time
d = u[x, y]
#   ^^^^^^^ invalid-construct: has 3 dimensions
e = Function(name='e', grid=grid, staggred=x)
#                                 ^^^^^^^^^^ invalid-construct: ignores it
op = Operator(Eq(u.dt, g))
#                ^^^^ invalid-construct: can assign only a function
#                ^^^^ not-analyzed",
    );
}
