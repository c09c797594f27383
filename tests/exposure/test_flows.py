"""`wakeline rank --defensive`. In a sample, a line that outside input reaches has the sink's kind in a comment."""

import re

import pytest

from support.linking import tidy

FLASK = "import os, pickle, shlex, subprocess, sys, yaml\nfrom flask import Flask, request\napp = Flask(__name__)\n"


def flows_of(repo, files):
    repo.commit(files)
    return [flow for row in repo.json("rank", "--defensive", "--limit", 0)["results"] for flow in row["flows"]]


def check(repo, files, head=""):
    files = {path: head + source for path, source in tidy(files).items()}
    expected = {
        (path, number, marked[1])
        for path, source in files.items()
        for number, line in enumerate(source.split("\n"), 1)
        if (marked := re.search(r"(?:#|//) reaches: (\w+)", line))
    }
    flows = flows_of(repo, files)
    assert expected
    assert {(flow["steps"][-1]["path"], flow["steps"][-1]["line"], flow["kind"]) for flow in flows} == expected
    return flows


def test_each_kind_of_sink_and_its_safe_form(repo):
    source = """
        from os import system as run_in_shell

        @app.route("/<name>/<int:number>")
        def view(name, number, db):
            run_in_shell("ls " + name)  # reaches: shell
            run_in_shell(f"ls {shlex.quote(name)} {number} {int(name)}")
            open(shlex.quote(name))  # reaches: path
            open(os.path.basename(name))
            open("log", name)
            open(mode="r", file=name)  # reaches: path
            db.execute("SELECT %s" % name)  # reaches: sql
            db.execute("SELECT ?", [name])
            pickle.loads(request.data)  # reaches: deserialisation
            yaml.load(request.data)  # reaches: deserialisation
            yaml.load(request.data, Loader=yaml.SafeLoader)
            eval(request.args.get("sum"))  # reaches: code
    """
    check(repo, {"web.py": source.replace(", db)", ")")}, FLASK)


def test_values_follow_the_order_of_statements(repo):
    source = """
        ALLOWED = {"list": "ls"}

        def view(flag):
            command = request.args["command"]
            os.system(ALLOWED[command] + ALLOWED.get(command))
            if flag:
                command = "ls"
                os.system(command)
            os.system(command)  # reaches: shell
            later = ""
            for _ in range(2):
                os.system(later)  # reaches: shell
                later = command
            words = []
            words.append(command)
            os.system(" ".join(each for each in words))  # reaches: shell
            os.umask(command)
            os.system(os.path.join("bin", "ls"))
    """
    check(repo, {"web.py": source}, FLASK)


def test_arguments_results_cycles_and_closures_carry_input(repo):
    source = """
        def second(first, second, *rest, last=""):
            os.system(first)
            os.system(second)  # reaches: shell
            os.system(rest[0])  # reaches: shell
            os.system(last)  # reaches: shell

        def constant(_): return "ls"
        def quoted(text): return shlex.quote(text)
        def given(): return request.form["name"]
        def open(name): return name

        def again(text, count):
            return again(text, count - 1) if count else text

        class Runner:
            def run(self, command):
                os.system(command)  # reaches: shell

        def view():
            name = given()
            second("ls", name, 1, name, last=name)
            os.system(constant(name) + quoted(name))
            os.system(again(name, 2))  # reaches: shell
            Runner().run(name)
            open(name)

            def inner():
                os.system(name)  # reaches: shell
    """
    check(repo, {"web.py": source}, FLASK)


SAMPLES = {
    "django": {
        "urls.py": """
            from django.urls import path
            from views import Download

            urlpatterns = [path("files/<name>", Download.as_view())]
        """,
        "views.py": """
            class Download:
                def get(self, request, name):
                    open(request.user.home)
                    return open(name)  # reaches: path

                def helper(self, name):
                    return open(name)
        """,
    },
    "fastapi": {
        "app.py": """
            from fastapi import Depends, FastAPI
            app = FastAPI()

            @app.get("/")
            def read(name: str, number: int, settings=Depends(dict)):
                open(f"{settings.folder}/{number}")
                open(name)  # reaches: path
        """
    },
    "express": {
        "app.js": """
            const express = require("express");
            const { exec } = require("child_process");
            const fs = require("node:fs");
            const app = express();
            app.get("/", (req, res) => {
              const { name } = req.query;
              db.query("SELECT ?", [name]).then(() => exec(`ls ${name}`));  // reaches: shell
              req.body.files.forEach((file) => fs.unlinkSync(file));  // reaches: path
              exec(`ls ${parseInt(name)}`);
              res.sendFile(name, { root: "public" });
            });
        """
    },
    "go": {
        "go.mod": "module shop\n",
        "main.go": """
            package main

            import ("database/sql"; "net/http"; "os")

            type Store struct{ db *sql.DB }

            func (s *Store) find(table, name string) {
                s.db.Query("SELECT * FROM " + table + " WHERE name = ?", name)
                s.db.Query("SELECT " + name)  // reaches: sql
            }

            func show(w http.ResponseWriter, r *http.Request) {
                store := &Store{}
                store.find("users", r.URL.Query().Get("name"))
                os.ReadFile(r.FormValue("file"))  // reaches: path
            }

            func main() { http.HandleFunc("/", show) }
        """,
    },
    "spring": {
        "Files.java": """
            import java.io.FileReader;
            import java.sql.Statement;
            import org.springframework.web.bind.annotation.*;

            @RestController
            class Files {
                Statement statement;

                @GetMapping("/")
                void show(@RequestParam String name, @RequestParam int number) throws Exception {
                    statement.executeQuery("SELECT " + number);
                    new FileReader("files/" + name);  // reaches: path
                    Runtime.getRuntime().exec("ls " + name);  // reaches: shell
                }
            }
        """
    },
    "axum": {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/main.rs": """
            use axum::{extract::Path, routing::get, Router};
            use std::process::Command;

            async fn show(Path(name): Path<String>) {
                std::fs::read(format!("files/{name}"));  // reaches: path
                Command::new("sh").arg("-c").arg(&name).output();  // reaches: shell
                std::fs::read("index.html");
            }

            fn main() { let app = Router::new().route("/", get(show)); }
        """,
    },
    "c": {
        "main.c": """
            static void run(const char *command) {
                system(command);  // reaches: shell
            }

            int main(int argc, char **argv) {
                fopen("log", argv[2]);
                run(argv[1]);
            }
        """
    },
}


@pytest.mark.parametrize("name", SAMPLES)
def test_languages_and_frameworks(repo, name):
    flows = check(repo, SAMPLES[name])
    assert name == "c" or all(flow["route"] for flow in flows)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_ranking_and_its_paths(repo, saved):
    files = {
        "web.py": f"""{FLASK}from tools import listed, plainly

@app.post("/list")
def view():
    folder = request.form["é"]
    plainly(folder)
    listed(folder)
""",
        "tools.py": """import os, subprocess, sys
def listed(folder):
    command = "ls " + folder
    os.system(command)
def plainly(folder):
    subprocess.run(["ls", folder])
def main():
    os.system(sys.argv[1])
""",
        "tests/test_web.py": "import os, sys\ndef helper():\n    os.system(sys.argv[1])\n",
    }
    repo.commit({path: saved(text) for path, text in files.items()})
    rows = repo.json("rank", "--defensive")["results"]
    assert [row["symbol"] for row in rows] == ["listed", "plainly", "main"]
    first, doubtful, local = (row["flows"][0] for row in rows)
    assert [(step["symbol"], step["text"]) for step in first["steps"]] == [
        ("view", 'folder = request.form["é"]'),
        ("view", "listed(folder)"),
        ("listed", "def listed(folder):"),
        ("listed", 'command = "ls " + folder'),
        ("listed", "os.system(command)"),
    ]
    assert "no shell" in doubtful["doubts"][0]
    assert (local["input"], local["route"]) == ("command line", None)
    assert "POST /list reaches os.system (shell); by web.py:8,10 > tools.py:2,3,4" in repo.text("rank", "--defensive")


def test_a_long_chain_broken_source_and_a_huge_function(repo):
    chain = "".join(f"def f{number}(x): f{number + 1}(x)\n" for number in range(1200))
    files = {
        "chain.py": f"import os, sys\ndef main(): f0(sys.argv[1])\n{chain}def f1200(x): os.system(x)\n",
        "broken.py": "def broken(x:\n    return x[\n",
        "huge.py": "def huge(x):\n" + "    x\n" * 30_001,
    }
    repo.commit(files)
    found = repo.json("rank", "--defensive")
    assert [(row["symbol"], len(row["flows"][0]["steps"])) for row in found["results"]] == [("f1200", 1202)]
    assert "huge is too large" in found["notes"][0]


def test_no_flow_is_not_called_safety(repo):
    repo.commit({"a.py": "def a(name):\n    return open(name)\n"})
    assert "no flow was found, which proves none absent" in repo.text("rank", "--defensive")
