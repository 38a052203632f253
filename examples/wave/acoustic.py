"""A damped acoustic wave in Devito, which keeps every tenth step."""

from devito import ConditionalDimension, Constant, Eq, Function, Grid, Operator, TimeFunction, solve

grid = Grid(shape=(101, 101), extent=(1000.0, 1000.0))
u = TimeFunction(name="u", grid=grid, time_order=2, space_order=8)
speed = Function(name="speed", grid=grid)
damping = Constant(name="damping", value=0.01)

tenth = ConditionalDimension(name="tenth", parent=grid.time_dim, factor=10)
frames = TimeFunction(name="frames", grid=grid, save=20, time_dim=tenth)

update = solve(u.dt2 + damping * u.dt - speed**2 * u.laplace, u.forward)
wave = Operator([Eq(u.forward, update), Eq(frames, u)])

if __name__ == "__main__":
    speed.data[:] = 1.5
    u.data[:, 50, 50] = 1.0
    wave.apply(time_M=199, dt=2.0)
