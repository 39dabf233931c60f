"""The recipe and the images' pins agree with pyproject.toml."""

import tomllib

import jinja2
import yaml
from packaging.requirements import Requirement

from infometh.version import __version__
from platforms.support import PROJECT

PYPROJECT = tomllib.loads((PROJECT / "pyproject.toml").read_text())
DEPENDENCIES = [Requirement(text) for text in PYPROJECT["project"]["dependencies"]]
CONDA_NAMES = {"isal": "python-isal", "matplotlib": "matplotlib-base"}


def test_the_recipe_matches_the_package():
    template = jinja2.Template((PROJECT / "containers/recipe/meta.yaml").read_text())
    recipe = yaml.safe_load(template.render(pin_subpackage=lambda name, max_pin: name))
    project = PYPROJECT["project"]
    libraries = [f"{CONDA_NAMES.get(need.name, need.name)} {need.specifier}" for need in DEPENDENCIES]
    assert sorted(recipe["requirements"]["run"]) == sorted([f"python {project['requires-python']}", *libraries])
    assert set(PYPROJECT["build-system"]["requires"]) <= {
        text.replace(" ", "") for text in recipe["requirements"]["host"]
    }
    assert recipe["package"] == {"name": project["name"], "version": __version__}


def test_the_images_pin_every_dependency_within_its_range():
    lines = (PROJECT / "containers/requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    assert [need for need in DEPENDENCIES if need.name not in pins or pins[need.name] not in need.specifier] == []
