import pytest

from wakeline.kernels.across import manifests
from wakeline.kernels.across.versions import admits


@pytest.mark.parametrize(
    ("ecosystem", "requirement", "admitted", "excluded"),
    [
        ("python", ">=2.1,<3", "2.1.dev0", "3.0"),
        ("python", "~=1.4", "1.9", "2.0"),
        ("python", "^1.4", "1.9", "2.0"),
        ("npm", "^0.2.3", "0.2.9", "0.3.0"),
        ("npm", "~1.2 || 3.x", "3.4.0", "1.3.0"),
        ("npm", "1.0.0 - 1.4", "1.4.7", "1.5.0"),
        ("npm", "1.2.3", "1.2.3", "1.2.4"),
        ("cargo", "1.2", "1.9.0", "2.0.0"),
        ("cargo", ">=0.4, <0.6", "0.5.1", "0.6.0"),
        ("go", "v1.4.0", "v1.4.0", "v1.5.0"),
        ("maven", "[1.0,2.0)", "1.5-SNAPSHOT", "2.0"),
        ("maven", "1.17", "1.17.0", "1.18"),
    ],
)
def test_requirements(ecosystem, requirement, admitted, excluded):
    assert admits(ecosystem, requirement, admitted)
    assert not admits(ecosystem, requirement, excluded)


@pytest.mark.parametrize("requirement", ["", "*", "latest", "workspace:^1.0.0", "file:../v1"])
def test_what_names_no_version_admits_all(requirement):
    assert admits("npm", requirement, "9.0.0")


@pytest.mark.parametrize(
    ("path", "text", "wanted"),
    [
        ("pyproject.toml", "[project]\ndependencies = [\"Lib[x] >=1 ; os_name == 'nt'\"]", ">=1"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nlib = { version = "^1" }', "^1"),
        ("setup.py", 'setup(install_requires=["other[x]", "lib<2"])', "<2"),
        ("setup.cfg", "[options]\ninstall_requires =\n    lib<2\n", "<2"),
        ("requirements.txt", "-r base.txt\nlib==1.0 \\\n  --hash=sha256:00\n", "==1.0"),
        ("package.json", '{"peerDependencies": {"lib": "^1"}}', "^1"),
        ("go.mod", "module a\nrequire (\n\tlib v1.2.0 // indirect\n)\n", "v1.2.0"),
        ("Cargo.toml", '[dependencies]\nalias = { package = "lib", version = "1" }', "1"),
        ("build.gradle", "implementation 'org.a:lib:1.2'", "1.2"),
        (
            "pom.xml",
            '<project xmlns="m"><properties><v>1.2</v></properties><dependencies><dependency>'
            "<artifactId>lib</artifactId><version>${v}</version></dependency></dependencies></project>",
            "1.2",
        ),
    ],
)
def test_manifests(path, text, wanted):
    assert manifests.read(path, text).requires["lib"] == wanted
