"""Draws Devito scripts: a grid, functions, equations, an operator, and launches that may or may not fit it."""

import random

HEADER = "import numpy as np\nfrom devito import *\n"
SUBDOMAIN = """
class Part(SubDomain):
    def define(self, dimensions):
        return dict(zip(dimensions, [{}]))
"""


class Script:
    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.shape = [rng.randint(9, 13) for _ in range(rng.choice([1, 2, 2, 2, 3]))]
        self.axes = "xyz"[: len(self.shape)]
        self.is_staggered = rng.random() < 0.35
        self.steps = rng.randint(6, 9)
        self.has_time = rng.random() < 0.8
        self.declarations = {}
        self.lines = [
            f"grid = Grid(shape={tuple(self.shape)}, extent={tuple(1.5 * n for n in self.shape)}, dtype=np.float64)",
            f"{', '.join(self.axes)}, = grid.dimensions",
            "c = Constant(name='c', value=0.75, dtype=np.float64)",
        ]
        for name in ["f", "g"]:
            self.declare(name, "Function")
        for name in ["u", "v"] * self.has_time:
            save = rng.choice([None, None, None, self.steps, "Buffer(4)"])
            self.declare(name, "TimeFunction", time_order=rng.choice([1, 2, 2]), save=save)
        self.targets = ["u", "v"] if self.has_time else ["f", "g"]
        self.step = rng.choice(["forward", "forward", "backward"])
        equations = [self.equation(target) for target in self.targets[: rng.randint(1, 2)]] + self.extras()
        self.levels = rng.choice([1, 2])
        options = f", opt=('advanced', {{'blocklevels': {self.levels}}})" + rng.choice(["", ", subs=grid.spacing_map"])
        self.lines += ["equations = [", *(f"    {equation}," for equation in equations), "]"]
        self.lines.append(f"op = Operator(equations{options})")
        self.launches = [self.launch(is_plain=number == 0) for number in range(10)]

    def source(self):
        """Everything but the launches, which take the last lines."""
        return HEADER + "".join(f"{line}\n" for line in self.lines)

    def declare(self, name, kind, **keywords):
        rng = self.random
        keywords = {"grid": "grid", "space_order": rng.choice([2, 2, 3, 4, 4, 6, 8, (4, 2, 3)]), **keywords}
        if self.is_staggered:
            keywords["staggered"] = rng.choice([None, "NODE", *self.axes, f"({', '.join(self.axes)},)"])
        self.declarations[name] = (kind, keywords)
        self.construct(name, kind, keywords)

    def construct(self, name, kind, keywords):
        self.lines.append(f"{name} = {kind}(name='{name}', {', '.join(f'{k}={v}' for k, v in keywords.items())})")

    def derivative(self, of):
        rng, axis = self.random, self.random.choice(self.axes)
        forms = ["d{}", "d{}", "d{}", "d{}2", "d{}c", "d{}l", "d{}r", "d{}.T", "laplace", "d{}(fd_order=2)"]
        forms += ["d{}(side=left)", "d{0}(x0={0} + {0}.spacing/2)", "d{}c(weights=[-0.4, 0.1, 0.3])", "div()"]
        return f"{of}.{rng.choice(forms + ['dxdy'] * (len(self.axes) > 1)).format(axis)}"

    def term(self, names):
        rng = self.random
        one, other = rng.choice(names), rng.choice(names)
        if rng.random() < 0.15:
            time = [f"{one}.time_dim"] * (one in "uv")
            return f"{one}[{', '.join(time + [f'{axis} + {rng.randint(-3, 3)}' for axis in self.axes])}]"
        return rng.choice(
            [
                one,
                f"c*{one}",
                f"sin({one})*{other}",
                f"{one}/(2 + {other}**2)",
                *(self.derivative(one) for _ in range(4)),
                self.derivative(f"({one} + 0.5*{other})"),
                self.derivative(f"({other}*{self.derivative(one)})"),
                self.derivative(self.derivative(one)),
            ]
        )

    def equation(self, target):
        rng = self.random
        names = list(self.declarations)
        if not self.has_time and rng.random() < 0.8:
            names.remove(target)
        terms = [self.term(names) for _ in range(rng.randint(1, 3))]
        if target == "v" and rng.random() < 0.5:
            terms.append(self.derivative(f"u.{self.step}"))
        value, left = " + ".join(terms), f"{target}.{self.step}" if self.has_time else target
        if self.has_time and rng.random() < 0.5:
            first = "dt" if self.step == "forward" else "dt.T"
            change = rng.choice([first, *["dt2"] * (self.declarations[target][1]["time_order"] == 2)])
            value = f"solve((2 + f**2)*{target}.{change} - ({value}), {left})"
        kind = rng.choice(["Eq"] * 5 + ["Inc"])
        return f"{kind}({left}, {value}, subdomain={rng.choice([None, None, None, 'grid.interior', self.subdomain()])})"

    def subdomain(self):
        parts = [self.random.choice([axis, "('middle', 2, 3)", "('left', 3)", "('right', 4)"]) for axis in self.axes]
        self.lines.append(SUBDOMAIN.format(", ".join(parts)) + f"part{len(self.lines)} = Part(grid=grid)")
        return f"part{len(self.lines) - 1}"

    def extras(self):
        kind = self.random.choice(["none", "none", "boundary", "snapshots", "sparse"]) if self.has_time else "none"
        if kind == "boundary":
            indices = [f"u.time_dim {'+' if self.step == 'forward' else '-'} 1", *self.axes[:-1]]
            return [f"Eq(u[{', '.join(indices)}, 0], u[{', '.join(indices)}, 1])"]
        if kind == "snapshots":
            self.lines.append("every = ConditionalDimension(name='every', parent=grid.time_dim, factor=3)")
            self.declare("s", "TimeFunction", save=self.random.randint(2, 4), time_dim="every")
            return ["Eq(s, u)"]
        if kind == "sparse":
            self.construct("rec", "SparseTimeFunction", {"grid": "grid", "npoint": 2, "nt": self.steps})
            return ["rec.interpolate(expr=u)"]
        return []

    def override(self, name):
        rng, (kind, keywords) = self.random, self.declarations[name]
        if rng.random() < 0.3:
            shape = [f"*{name}.shape_with_halo", f"*{name}.shape_with_halo", f"*{name}.shape", f"2, *{name}.shape"]
            return f"np.zeros(({rng.choice(shape)},), dtype=np.{rng.choice(['float64', 'float32'])})"
        changes = [{}, {"dtype": "np.float32"}, {"grid": f"Grid(shape={(8,) * len(self.shape)}, dtype=np.float64)"}]
        if kind == "TimeFunction":
            changes += [{"time_order": 3}, {"save": self.steps + 3}]
        self.construct(f"other{len(self.lines)}", kind, keywords | rng.choice(changes))
        return f"other{len(self.lines) - 1}"

    def launch(self, is_plain):
        rng = self.random
        arguments = {"dt": 0.125, "time_M": rng.randint(2, 4)} if self.has_time else {}
        if rng.random() < 0.4:
            arguments.pop("time_M", None)
        for axis, size in zip(self.axes, self.shape, strict=True):
            if rng.random() < 0.5:
                arguments |= {f"{axis}_m": rng.randint(0, 4), f"{axis}_M": size - rng.randint(1, 5)}
        for _ in range(0 if is_plain else rng.randint(1, 2)):
            axis, name = rng.choice(self.axes), rng.choice(list(self.declarations))
            key, value = rng.choice(
                [
                    (rng.choice(["time_M", "time_m", "time", "t_M", "t_m", "t"]), rng.randint(0, self.steps + 3)),
                    (rng.choice([f"{axis}_m", f"{axis}_M", axis]), rng.randint(-15, 15)),
                    (f"{axis}0_blk{rng.randint(0, 1)}_size", rng.choice([-1, 0, 1, 2, 3, 4, 16])),
                    (rng.choice(["c", "h_x", "o_x", "h_z", "dt", "x_max", "w"]), 0.5),
                    (name, None),
                    ("dt", None),
                ]
            )
            if key == name:
                value = self.override(name)
            arguments = {own: given for own, given in (arguments | {key: value}).items() if given is not None}
        return ", ".join(f"{key}={value}" for key, value in arguments.items())
