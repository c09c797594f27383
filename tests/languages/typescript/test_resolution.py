import pytest

from support.editing import assert_incremental_equals_fresh
from support.linking import check, link, tidy
from wakeline.kernels import facts

PROJECTS = {}
VERSIONS = {}

PROJECTS["exports"] = {
    "lib/cart.ts": """
        function total() {}
        function net() {}
        export { total as net, type Line };
        export default class Cart { add() {} }
        export const sum = total;
        interface Line { price(): number }
    """,
    "lib/tax.ts": "export function rate() {}\nexport default function () {}",
    "lib/index.ts": """
        export * from "./cart.js";  // imports: lib/cart.ts
        export * as tax from "./tax";
        export { default as Basket } from "./cart";  // imports: lib/cart.ts, lib/cart.ts::Cart
    """,
    "main.ts": """
        import { net, Basket, tax, sum, total, type Line } from "./lib";
        import levy from "./lib/tax";
        import * as all from "./lib/index.js";
        import { join } from "node:path";
        export async function run(line: Line) {  // refers: lib/cart.ts::Line
            net();  // calls: lib/cart.ts::total
            total();  // possible: ?total
            new Basket().add();  // calls: lib/cart.ts::Cart, lib/cart.ts::Cart.add
            tax.rate(), levy();  // calls: lib/tax.ts::rate, lib/tax.ts::default
            all.net();  // calls: lib/cart.ts::total
            sum();  // calls: lib/cart.ts::sum; possible: lib/cart.ts::total
            line.price();  // calls: lib/cart.ts::Line.price
            join("a");  // outside: path.join
            const { rate } = await import("./lib/tax");
            rate();  // calls: lib/tax.ts::rate
        }
        function shadowed(net) {
            net();  // calls: -
            { const levy = () => later(); levy(); }  // calls: shadowed.later; possible: shadowed.levy
            levy();  // calls: lib/tax.ts::default
            function later() {}
        }
    """,
}

PROJECTS["manifests"] = {
    "tsconfig.base.json": """
        { // A comment, and commas to spare.
          "compilerOptions": { "paths": { "~/*": ["${configDir}/src/*"], "@util": ["tools/util.ts",], }, },
        }
    """,
    "tools/util.ts": "export function pad() {}",
    "web/tsconfig.json": '{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }',
    "web/tsconfig.app.json": '{ /* "x" */ "extends": "../tsconfig.base", "include": ["src/**/*"] }',
    "web/src/page.ts": "export function draw() {}",
    "web/src/main.ts": """
        import { draw } from "~/page";
        import { pad } from "@util";
        import { open } from "@shop/core";
        import { post } from "@shop/core/ledger/book";
        draw(), pad();  // calls: web/src/page.ts::draw, tools/util.ts::pad
        open();  // calls: core/code/index.ts::open
        post();  // calls: core/code/books/book.ts::post
    """,
    "core/package.json": """
        { "name": "@shop/core", "imports": { "#book": "./dist/books/book.js" },
          "exports": { ".": { "import": "./dist/index.js" }, "./ledger/*": "./dist/books/*.js" } }
    """,
    "core/tsconfig.json": '{ "compilerOptions": { "outDir": "dist", "rootDir": "code", "baseUrl": "code" } }',
    "core/code/books/book.ts": "export function post() {}",
    "core/code/index.ts": """
        import { post } from "#book";  // imports: core/code/books/book.ts, core/code/books/book.ts::post
        import "books/book";  // imports: core/code/books/book.ts
        import "plain";  // imports: plain/src/index.ts
        export function open() {}
    """,
    "plain/package.json": '{ "name": "plain", "main": "dist/cjs/index.js" }',
    "plain/src/index.ts": "export {};",
}
VERSIONS["manifests"] = {
    "tsconfig.base.json": ['{ "extends": "./web/tsconfig.app.json" }', '{ "compilerOptions": { "baseUrl": "." } }'],
    "core/package.json": ['{ "name": "plain", "main": "code/books/book.ts" }', '{ "name": "@shop/core" }'],
    "web/tsconfig.json": ['{ "compilerOptions": { "paths": { "~/*": ["../core/code/books/book"] } } }'],
}

PROJECTS["types"] = {
    "model.ts": """
        export interface Store<T> { load(): Promise<T[]>; onSave: (item: T) => void }
        export interface Store<T> { first(): T }
        export abstract class Base { abstract save(): void; chain(): this { return this } static make() {} }
        export class User extends Base {  // inherits: Base
            constructor(private readonly store: Store<User>) { super(); }
            get friend(): User { return this }
            save() { this.store.onSave(this); }  // calls: Store.onSave; overrides: Base.save
            greet = () => this.friend.save();  // calls: User.save
        }
        export namespace User { export function guest() { return new User(null) } }
        export class Team { save() {} }
        export function find(id: number): User;
        export function find(name: string): Team;
        export function find(key: any): any {}
        export function isUser(value: unknown): value is User { return true }
        export const Shape = { draw() {} };
        export interface Shape { draw(): void }
    """,
    "extra.ts": """
        import "./model";
        declare module "./model" { interface Team { rank(): void } }
        declare global { function track(): void }
    """,
    "use.ts": """
        import { User, Team, Store, Shape, find, isUser } from "./model";
        type Api = { users: Store<User> };
        declare function each<T>(items: T[], visit: (item: T) => void): void;
        async function run(store: Api["users"], teams: Map<string, Team>, shape: Shape, some: User | Team, x: any) {
            store.first().chain().save();  // calls: model.ts::Store.first, model.ts::Base.chain, model.ts::User.save
            const users = await store.load();
            users.map((user) => user.friend).forEach((user) => user.greet());  // calls: model.ts::User.greet
            each(users, (user) => user.save());  // calls: each, model.ts::User.save
            store.load().then(([user]) => user.save());  // calls: model.ts::Store.load, model.ts::User.save
            for (const [, team] of teams) team.rank();  // calls: extra.ts::./model.Team.rank
            find("a").save();  // calls: model.ts::find#3, model.ts::Team.save
            User.guest().greet();  // calls: model.ts::User.guest, model.ts::User.greet
            User.make(), track();  // calls: model.ts::Base.make, extra.ts::track
            Shape.draw();  // calls: model.ts::Shape.draw
            shape.draw();  // calls: model.ts::Shape.draw#2
            x.save();  // calls: -; possible: ?save
            users.push(x);  // calls: -; outside: Array.push
            if (x instanceof Team) x.save();  // calls: model.ts::Team.save
            if (isUser(some)) return;
            some.save();  // calls: model.ts::Team.save
            const made: ReturnType<typeof User.guest> = x;
            made.save();  // calls: model.ts::User.save
        }
        const memory: Store<Team> = {
            onSave(team) { team.save() },  // calls: model.ts::Team.save; overrides: model.ts::Store.onSave
        };
    """,
    "tags.ts": """
        import { User, Team } from "./model";
        type Entry = { kind: "user"; item: User } | { kind: "team"; item: Team };
        interface Tables { users: User; teams: Team }
        declare function table<K extends keyof Tables>(name: K): Tables[K];
        declare function inject<T>(type: { new (): T }): T;
        declare const app: { get(path: string, handle: (user: User) => void): void };
        app.get("/", (user) => user.save());  // calls: app.get, model.ts::User.save
        function run(entry: Entry) {
            inject(Team).save();  // calls: inject, model.ts::Team.save
            table("teams").save();  // calls: table, model.ts::Team.save
            if (entry.kind !== "user") entry.item.save();  // calls: model.ts::Team.save
            switch (entry.kind) {
                case "team": return entry.item.save();  // calls: model.ts::Team.save
            }
            entry.item.save();  // calls: model.ts::User.save; possible: model.ts::Team.save
        }
    """,
    "view.tsx": """
        import { useState } from "react";
        import { User } from "./model";
        const Row = (properties: { onPick: (user: User) => void }) => <li />;
        export function List() {
            const [user] = useState<User>();
            user.greet();  // calls: model.ts::User.greet
            return <ul><Row onPick={(picked) => picked.save()} /></ul>;  // calls: Row, model.ts::User.save
        }
    """,
}

PROJECTS["javascript"] = {
    "route.js": """
        module.exports = Route;
        function Route(path) { this.layer = new Layer(); }
        Route.prototype.run = function () { this.layer.match(); };  // calls: Layer.match
        Route.parse = function () {};
        function Layer() {}
        Layer.prototype = { match() {} };
    """,
    "app.js": """
        var Route = require("./route");  // imports: route.js
        var app = exports = module.exports = {};
        app.use = function () { return new Route("/"); };  // calls: route.js::Route
        app.start = function () { this.use().run(); };  // calls: app.use, route.js::Route.run
    """,
    "text.cjs": """
        function pad() {}
        module.exports = { pad, trim() { module.exports.pad(); } };  // calls: pad
    """,
    "math.js": """
        exports.add = (a, b) => a + b;
        exports.twice = function (a) { return exports.add(a, a); };  // calls: add
    """,
    "main.js": """
        const app = require("./app"), Route = require("./route");
        const { pad, trim: strip } = require("./text.cjs");
        const twice = require("./math").twice;
        app.start(), Route.parse();  // calls: app.js::app.start, route.js::Route.parse
        pad(), strip(), twice(1);  // calls: text.cjs::pad, text.cjs::trim, math.js::twice
        function Child() {}
        require("util").inherits(Child, Route);
        new Child().run();  // calls: Child, route.js::Route.run
        /** @typedef {import("./route")} Way */
        /**
         * @param {Array<Way>} ways
         * @returns {?Route}
         */
        function first(ways) { ways[0].run(); }  // calls: route.js::Route.run
        first().run();  // calls: first, route.js::Route.run
        pad.call(null);  // possible: text.cjs::pad
    """,
    "modern.mjs": """
        import app from "./app.js";
        import { add } from "./math.js";
        app.use(), add();  // calls: app.js::app.use, math.js::add
    """,
    "page/widgets.js": """
        (function () {
            var helper = function () {};
            var Widget = { show: function () { helper(); } };  // calls: helper
            Widget.hide = function () { this.show(); };  // calls: show
            window.Widget = Widget;
        })();
        function quick() {}
    """,
    "page/start.jsx": """
        Widget.hide(), quick();  // calls: page/widgets.js::Widget.hide, page/widgets.js::quick
        const Panel = () => <div />;
        const page = <Panel />;  // calls: Panel
    """,
}

PROJECTS["passed on"] = {
    "fault.js": "class Fault { show() {} }\nmodule.exports = exports = Fault;",
    "make.js": "module.exports = exports = function make() {};",
    "pair.js": "function left() {}\nmodule.exports = exports = { left };",
    "named.js": """
        var Shelf, last;
        function stock() {}
        exports.Shelf = Shelf = class Rack { fill() {} };
        exports.stock = exports.restock = last = stock;
        var Bin = exports.Bin = function () {};
        Bin.prototype.empty = function () {};
    """,
    "tools.js": """
        exports.list = {};
        exports.list.flat = function () {};
        module.exports.list.deep = {};
        module.exports.list.deep.copy = function () { exports.list.flat(); };  // calls: list.flat
        exports.Queue = function () {};
        exports.Queue.prototype.push = function () {};
        function parse() {}
        exports.parse = parse;
        exports.parse.strict = function () {};
    """,
    "main.js": """
        const Fault = require("./fault"), make = require("./make"), { left } = require("./pair");
        const named = require("./named"), tools = require("./tools");
        new Fault().show();  // calls: fault.js::Fault, fault.js::Fault.show
        make(), left();  // calls: make.js::make, pair.js::left
        new named.Shelf().fill();  // calls: named.js::Rack, named.js::Rack.fill
        new named.Bin().empty();  // calls: named.js::Bin, named.js::Bin.empty
        named.stock();  // calls: named.js::stock
        named.restock();  // calls: named.js::stock
        tools.list.flat(), tools.list.deep.copy();  // calls: tools.js::list.flat, tools.js::list.deep.copy
        new tools.Queue().push();  // calls: tools.js::Queue, tools.js::Queue.push
        tools.parse.strict();  // calls: tools.js::parse.strict
    """,
    "sign.ts": "export function sign() {}\nexport class Key { turn() {} }",
    "token.ts": """
        import { sign, Key } from "./sign";
        const key = new Key();
        export const Token = { sign, key, Key, stamp: sign };
        export const { isArray } = Array, { sign: seal } = Token;
        isArray(1);  // calls: isArray
    """,
    "use.ts": """
        import { Token, seal } from "./token";
        Token.sign();  // calls: sign.ts::sign
        Token.stamp();  // calls: sign.ts::sign
        Token.key.turn(), new Token.Key();  // calls: sign.ts::Key.turn, sign.ts::Key
        seal();  // calls: token.ts::seal; possible: sign.ts::sign
        function given(sign: () => void) { ({ sign }).sign(); }  // calls: -
    """,
}

PROJECTS["cycles"] = {
    "tsconfig.json": '{ "extends": "./tsconfig.json", "references": [{ "path": "." }] }',
    "a.ts": """
        export * from "./b";
        export { loop } from "./b";
        import { B, Other, loop } from "./b";
        export class A extends B { ping() {} }
        export type One = Other | One[];
        type Deep<T> = { next: Deep<Deep<T>>; item: T };
        function odd<T extends U, U extends T>(one: One, t: T, deep: Deep<A>) {
            loop(), one.run(), t.run();  // possible: ?loop, ?run
            deep.next.item.item.pong();  // calls: b.ts::B.pong
        }
        const x = y, y = x;
        x.run();  // possible: ?run
    """,
    "b.ts": """
        export * from "./a";
        export { loop } from "./a";
        import { A, One } from "./a";
        export class B extends A { pong() { this.ping(); } }  // calls: a.ts::A.ping
        export type Other = One;
    """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_edges_are_as_the_comments_say(name):
    check(PROJECTS[name])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", PROJECTS)
def test_incremental_equals_fresh(repo, name, seed):
    assert_incremental_equals_fresh(repo, PROJECTS[name], seed, steps=15, versions=VERSIONS.get(name))


def test_manifests_may_have_a_byte_order_mark_and_crlf():
    files = tidy(PROJECTS["manifests"])
    check({path: "\ufeff" + text.replace("\n", "\r\n") if ".json" in path else text for path, text in files.items()})


@pytest.mark.parametrize("text", ["{", "[]", '{ "compilerOptions": { "paths": 3 } }'])
def test_an_unreadable_manifest_says_why(text):
    with pytest.raises(facts.Unreadable, match="not a valid tsconfig"):
        link({"tsconfig.json": text})


def test_syntax_that_the_grammar_lacks_is_read_all_the_same():
    source = """
        export type * from "./b";
        interface Make<in out T> {
            (name: string): T
            <U>(name: U): U
        }
        export function after(make: Make<Thing>) { make("a").run() }  // calls: Thing.run
        class Thing { run() {} }
        const late = (thing?: Thing) => 1 - thing!.run();  // calls: Thing.run
    """
    check({"a.ts": source})


def test_each_site_is_at_the_first_byte_of_its_name():
    for project in PROJECTS.values():
        files = tidy(project)
        for path, linked in link(files).items():
            source = files[path].encode()
            assert all(source.startswith(edge.name.encode(), edge.byte) for edge in linked.links.edges), path


def test_flags_say_what_outside_code_may_use():
    source = """
        /** Keeps things.
         * @public */
        export class Box { open() { if (a && b) {} } private shut() {} static of() {} }
        function hidden() {}
        const shown = () => 1;
        export { shown as visible };
        register({ hook() {} });
    """
    symbols = {each.qualified: each for each in link(tidy({"a.ts": source}))["a.ts"].symbols}
    assert {name for name, each in symbols.items() if each.flags & facts.EXPORTED} == {
        "Box",
        "Box.open",
        "Box.of",
        "shown",
    }
    assert symbols["hook"].flags & facts.ENTRY and symbols["Box.of"].flags & facts.STATIC
    assert (symbols["Box"].doc, symbols["Box.open"].signature) == ("Keeps things.", "open()")
    assert symbols["Box.open"].complexity == 3
