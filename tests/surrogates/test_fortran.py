import io
import shutil
import subprocess

import numpy as np
import pytest
from helpers import needs, quick_recipe, wavy_table, write

import heatuq

CALLER = """
program caller
  use {module}
  double precision :: x({inputs}), y(3)
  integer :: domain, status
  do
    read (*, *, iostat=status) x
    if (status /= 0) exit
    call {module}_predict(x, y(1), y(2), y(3), domain)
    print "(3es25.16e3, i2)", y, domain
  end do
end program
"""


def compile_in(folder, *arguments):
    needs(shutil.which("gfortran"), "gfortran")
    subprocess.run(
        ["gfortran", "-std=f2008", "-O1", "-fcheck=bounds", *arguments], cwd=folder, check=True
    )


@pytest.mark.parametrize("name", ["chf-local", "spill-continuous", "trimmed"])
def test_the_module_matches_python_on_a_thousand_rows(tmp_path, name):
    if name == "trimmed":
        recipe = quick_recipe(
            tmp_path, wavy_table(60), 'aggregate = "iqr-mean"', 'activation = "silu"'
        )
        heatuq.train(recipe, name := tmp_path / "model", report=False)
    module, check = heatuq.export(name, tmp_path / "f")
    compile_in(module.parent, "-c", module.name)
    compile_in(module.parent, check.name, f"{module.stem}.o", "-o", "check")
    assert (
        subprocess.check_output(module.parent / "check", text=True) == "1000 of 1000 rows match\n"
    )

    model, random = heatuq.load_model(name), np.random.default_rng(5)
    near = {
        k: m + (np.subtract(*model.ranges[k][::-1])) * random.normal(0.03, 0.03, 1000)
        for k, m in model.card["medians"].items()
    }
    write(module.parent / "caller.f90", CALLER.format(module=module.stem, inputs=len(near)))
    compile_in(module.parent, "caller.f90", f"{module.stem}.o", "-o", "caller")
    rows = "".join(" ".join(map(str, row)) + "\n" for row in zip(*near.values(), strict=True))
    found = np.loadtxt(
        io.StringIO(subprocess.check_output(module.parent / "caller", input=rows, text=True))
    )
    expected = model.predict(near)
    np.testing.assert_allclose(
        found[:, :3], expected[["predicted", "pi_low", "pi_high"]], 1e-5, 1e-5
    )
    assert (
        np.array(["inside", "sparse", "outside"])[found[:, 3].astype(int)].tolist()
        == expected.domain.tolist()
    )


def test_the_check_fails_on_a_mismatch(tmp_path):
    module, check = heatuq.export("spill-fixed", tmp_path)
    module.write_text(module.read_text().replace("exp(centre)", "exp(centre + 1e-5_dp)"))
    compile_in(tmp_path, module.name, check.name, "-o", "check")
    assert subprocess.run(tmp_path / "check", capture_output=True).returncode == 1
