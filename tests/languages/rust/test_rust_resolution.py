import pytest

from support.editing import assert_incremental_equals_fresh
from support.linking import check, link

PROJECTS = {}
VERSIONS = {}

PROJECTS["modules"] = {
    "src/lib.rs": """
        pub mod cart;  // imports: src/cart.rs
        mod prices;
        #[path = "sys/linux.rs"]
        mod platform;
        #[macro_use]
        mod macros;
        pub use cart::Cart as Basket;  // imports: src/cart.rs, src/cart.rs::Cart
        pub use self::prices::*;
        pub use parse::parse;
        mod parse { pub fn parse() {} pub fn other() {} }
        mod nested { pub mod leaf; }
        #[cfg(windows)]
        fn open() {}
        #[cfg(not(windows))]
        fn open() {}

        fn run() {
            Basket::new().total();  // calls: src/cart.rs::Cart.new, src/cart/sums.rs::Cart.total
            net();  // calls: src/prices/mod.rs::net
            hidden();  // calls: -; possible: ?hidden
            parse(); parse::other();  // calls: parse.parse, parse.other
            platform::boot();  // calls: src/sys/linux.rs::boot
            nested::leaf::grow();  // calls: src/nested/leaf.rs::grow
            open();  // calls: open#2; possible: open
            let net = || 1;
            net();  // calls: -
        }
    """,
    "src/cart.rs": """
        mod sums;
        pub struct Cart { pub items: Vec<u8> }
        impl Cart {
            pub fn new() -> Self { Self::empty() }  // calls: Cart.empty
            fn empty() -> Self { Cart { items: Vec::new() } }  // refers: Cart, Cart.items
            pub fn push(&self) { self.items.push(1) }  // calls: -; outside: Vec.push
        }
    """,
    "src/cart/sums.rs": """
        use super::{super::prices::{self, net as after_tax}, Cart as Mine};
        impl super::Cart {
            pub fn total(&self) { prices::net(); after_tax(); }  // calls: src/prices/mod.rs::net
        }
        impl Mine { fn count(&self) {} }
        fn f(cart: crate::Basket) { cart.count() }  // calls: Mine.count
    """,
    "src/prices/mod.rs": """
        use super::*;
        pub fn net() { traced!(1) }  // calls: src/macros.rs::traced
        fn hidden() {
            run();  // calls: src/lib.rs::run
        }
        mod tests {
            use super::*;
            fn check() { hidden(); net(); }  // calls: hidden, net
        }
        mod apart { fn check() { hidden() } }  // calls: -
    """,
    "src/macros.rs": """
        macro_rules! traced {
            ($($a:expr),*) => { $( $crate::platform::boot($a); )* };  // calls: src/sys/linux.rs::boot
        }
    """,
    "src/sys/linux.rs": "pub fn boot() { super::run() }  // calls: src/lib.rs::run",
    "src/nested/leaf.rs": "pub fn grow() { super::super::run() }  // calls: src/lib.rs::run",
}

PROJECTS["cargo"] = {
    "Cargo.toml": """
        [workspace]
        members = ["crates/*"]
        [workspace.dependencies]
        shop-core = { path = "crates/core" }
        [patch.crates-io]
        patched = { path = "crates/tax" }
    """,
    "crates/core/Cargo.toml": '[package]\nname = "shop-core"\nedition = "2021"\n',
    "crates/core/src/lib.rs": """
        pub fn start() {}
        mod inner { #[macro_export] macro_rules! go { () => {} } }
    """,
    "crates/core/tests/smoke.rs": """
        mod common;
        fn t() { shop_core::start() }  // calls: crates/core/src/lib.rs::start
        fn u() { common::set_up() }  // calls: crates/core/tests/common/mod.rs::set_up
    """,
    "crates/core/tests/common/mod.rs": "pub fn set_up() { crate::t() }  // calls: crates/core/tests/smoke.rs::t",
    "crates/tax/Cargo.toml": '[package]\nname = "tax"\n[lib]\npath = "tax.rs"\n',
    "crates/tax/tax.rs": "mod rates;\npub fn rate() {}\n",
    "crates/tax/rates.rs": "use rate as old;\nfn f() { old(); ::rate() }  // calls: crates/tax/tax.rs::rate",
    "crates/app/Cargo.toml": """
        [package]
        name = "app"
        edition = "2021"
        [dependencies]
        shop-core.workspace = true
        duty = { package = "tax", path = "../tax" }
        patched = "1"
        tax = "2"
    """,
    "crates/app/src/bin/tool.rs": """
        use shop_core::{go, start};
        fn main() {
            start();  // calls: crates/core/src/lib.rs::start
            go!();  // calls: crates/core/src/lib.rs::inner.go
            duty::rate();  // calls: crates/tax/tax.rs::rate
            patched::rate();  // calls: crates/tax/tax.rs::rate
            tax::rate();  // calls: -; outside: tax.rate
        }
    """,
}
VERSIONS["cargo"] = {
    "Cargo.toml": ['[workspace.dependencies]\nshop-core = { path = "crates/tax" }\n', "[workspace"],
    "crates/tax/Cargo.toml": ['[package]\nname = "tax"\nedition = "2021"\n[lib]\npath = "rates.rs"\n'],
    "crates/app/Cargo.toml": ['[package]\nname = "app"\n[dependencies]\ntax = { path = "../tax" }\n'],
}

PROJECTS["traits"] = {
    "lib.rs": """
        mod shapes;
        mod round;
        use shapes::*;
        use std::{fmt, ops::Deref, rc::Rc, sync::{Arc, Mutex}};

        struct Frame(Square);
        impl Deref for Frame {
            type Target = Square;
            fn deref(&self) -> &Square { &self.0 }
        }
        impl fmt::Display for Square { fn fmt(&self) {} }
        impl fmt::Debug for Square { fn fmt(&self) {} }
        impl From<Circle> for Frame { fn from(a: Circle) -> Self {} }
        impl From<Square> for Frame { fn from(a: Square) -> Self {} }

        fn dynamic(a: &dyn Shape, b: Box<dyn Solid + Send>, c: impl Shape) {
            a.area();  // calls: shapes.rs::Shape.area
            b.area();  // calls: shapes.rs::Shape.area
            c.describe();  // calls: shapes.rs::Shape.describe
        }
        fn bounded<S, M: Maker<Made = Circle>, N: Maker>(s: S, m: M, n: N) where S: Solid {
            s.area();  // calls: shapes.rs::Shape.area
            m.make().area();  // calls: shapes.rs::Maker.make, round.rs::Circle.area
            n.make().area();  // calls: shapes.rs::Maker.make, shapes.rs::Shape.area
        }
        fn concrete(square: Square, frame: Rc<Frame>, shared: Arc<Mutex<Circle>>, other: Vec<u8>) {
            square.area();  // calls: shapes.rs::Square.area
            square.describe();  // calls: shapes.rs::Shape.describe
            square.twice().area();  // calls: shapes.rs::Doubled.twice, shapes.rs::Square.area
            frame.area();  // calls: shapes.rs::Square.area
            shared.lock().unwrap().area();  // calls: round.rs::Circle.area
            Shape::area(&square);  // calls: shapes.rs::Square.area
            <Circle as Shape>::area(&Circle);  // calls: round.rs::Circle.area
            fmt::Debug::fmt(&square);  // calls: Square.fmt#2
            Frame::from(square);  // calls: Frame.from#2
            Frame::from(unknown());  // calls: -; possible: Frame.from, Frame.from#2, ?unknown
            Circle.make().area();  // calls: round.rs::Circle.make, shapes.rs::Square.area
            other.area();  // calls: shapes.rs::Vec.area
            "a".area();  // calls: -
        }
    """,
    "shapes.rs": """
        pub trait Shape {
            fn area(&self) -> f64;
            fn describe(&self) { self.area(); }  // calls: Shape.area
        }
        pub trait Solid: Shape {}  // inherits: Shape
        pub trait Maker { type Made: Shape; fn make(&self) -> Self::Made; }
        pub trait Doubled: Sized { fn twice(self) -> Self { self } }
        impl<T: Shape> Doubled for T {}
        pub struct Square;
        pub struct Circle;  // inherits: Maker, Shape
        impl Shape for Square {  // inherits: Shape
            fn area(&self) -> f64 { 1.0 }  // overrides: Shape.area
        }
        impl Shape for Vec<u8> { fn area(&self) -> f64 { 0.0 } }
        trait Bits { fn to_bits(self) -> u32; }
        impl Bits for f32 { fn to_bits(self) -> u32 { f32::to_bits(self) + self.to_bits() } }  // calls: -
    """,
    "round.rs": """
        use crate::shapes::*;
        impl Shape for Circle {  // inherits: -; refers: shapes.rs::Circle, shapes.rs::Shape
            fn area(&self) -> f64 { 3.0 }  // overrides: shapes.rs::Shape.area
        }
        impl Maker for Circle { type Made = Square; fn make(&self) -> Self::Made { Square } }
    """,
}

PROJECTS["receivers"] = {
    "lib.rs": """
        mod io;
        use io::*;
        use std::{pin::Pin, sync::Arc};
        struct File;
        impl Write for File {
            fn flush(self: Pin<&mut Self>) {}
            fn close(self: Pin<&mut Self>) { self.flush() }  // calls: File.flush
        }
        impl Wake for File { fn wake(self: Arc<Self>) {} fn name(&self) {} }
        fn run<W: Write>(mut file: File, mut any: W, mut pinned: Pin<Box<File>>, shared: Arc<File>) {
            Pin::new(&mut file).flush();  // calls: File.flush
            Pin::new(&mut any).flush();  // calls: io.rs::Write.flush
            Pin::new(&mut pinned).flush();  // calls: io.rs::Pin.flush
            pinned.as_mut().flush();  // calls: File.flush
            Pin::new(&mut Box::new(File)).flush();  // calls: io.rs::Box.flush
            Pin::new(unknown()).close();  // calls: -; possible: ?close, ?unknown
            file.flush();  // calls: io.rs::WriteExt.flush
            shared.name();  // calls: io.rs::Arc.name
            shared.wake();  // calls: File.wake
            pin!(file);
            file.close();  // calls: File.close
        }
    """,
    "io.rs": """
        use std::{pin::Pin, sync::Arc};
        pub trait Write { fn flush(self: Pin<&mut Self>); fn close(self: Pin<&mut Self>); }
        impl<P> Write for Pin<P> { fn flush(self: Pin<&mut Self>) {} fn close(self: Pin<&mut Self>) {} }
        impl<W> Write for Box<W> { fn flush(self: Pin<&mut Self>) {} fn close(self: Pin<&mut Self>) {} }
        pub trait WriteExt: Write { fn flush(&mut self) { Pin::new(self).flush() } }  // calls: Write.flush
        impl<W: Write> WriteExt for W {}
        pub trait Wake { fn wake(self: Arc<Self>); fn name(&self); }
        impl<T> Wake for Arc<T> { fn wake(self: Arc<Self>) {} fn name(self: &Self) {} }
    """,
}

PROJECTS["switches"] = {
    "lib.rs": """
        #[macro_use]
        mod switches;
        on_windows! { mod real; use real::Meter; fn open() {} }
        on_others! { mod mock; use mock::Meter; fn open() {} }
        struct Clock;
        on_windows! { on_others! { impl Clock { fn now() {} } } }
        on_others! { impl Clock { fn now() {} } }
        fn run(meter: Meter) {
            meter.read();  // calls: mock.rs::Meter.read
            open();  // calls: open#2; possible: open
            Clock::now();  // calls: Clock.now#2; possible: Clock.now
        }
    """,
    "switches.rs": """
        macro_rules! on_windows {
            ($($item:item)*) => { $( /* Why. */ #[cfg(windows)] #[allow(unused)] $item )* }
        }
        macro_rules! on_others { ($($item:item)*) => { $( #[cfg(not(windows))] $item )* } }
    """,
    "real.rs": "pub struct Meter;\nimpl Meter { pub fn read(&self) {} }",
    "mock.rs": "pub struct Meter;\nimpl Meter { pub fn read(&self) {} }",
}
VERSIONS["switches"] = {
    "switches.rs": [
        "macro_rules! on_others { ($item:item) => { #[cfg(windows)] $item } }",
        "macro_rules! on_windows { ($item:item) => { $item } }",
    ],
}

PROJECTS["values"] = {
    "main.rs": """
        use std::collections::HashMap;
        type Outcome<T, E = Fault> = Result<T, E>;
        #[derive(Clone)]
        struct Item { next: Option<Box<Item>> }
        struct Fault;
        struct Pair<A>(A, Fault);
        enum Event { Added(Item), Moved { to: Item }, Failed(u8, u8, Fault) }
        impl Item { fn ship(&self) -> bool {} }
        impl Fault { fn ship(&self) {} }
        impl Default for Item { fn default() -> Self {} }
        fn load() -> Outcome<Vec<Item>> {}
        fn each<F: Fn(&Item)>(visit: F) {}

        async fn flow(event: Event, index: HashMap<u8, Item>, item: Item) {
            load()?[0].clone().ship();  // calls: load, Item.ship
            load().map_err(|fault| fault.ship());  // calls: load, Fault.ship
            each(|item| item.ship());  // calls: each, Item.ship
            for (_, found) in &index { found.ship(); }  // calls: Item.ship
            let kept: Vec<_> = index.values().filter_map(|a| a.next.as_ref()).collect();
            kept.iter().enumerate().any(|(n, a)| a.ship());  // calls: Item.ship
            let mut faults = Vec::new();
            if true { faults.push(Fault); }
            faults.pop().unwrap().ship();  // calls: Fault.ship
            Pair(item, Fault).0.ship();  // calls: Pair, Item.ship
            Event::Added(Item { ..Default::default() });  // calls: Event.Added, Item.default
            match event {
                Event::Added(a) if a.ship() => {}  // calls: Item.ship
                Event::Moved { to } => to.ship(),  // calls: Item.ship
                Event::Failed(.., item) => item.ship(),  // calls: Fault.ship
            }
            item.ship();  // calls: Item.ship
            let Some(next) = item.next else { return };
            if let Err(next) = load() { next.ship() }  // calls: load, Fault.ship
            next.ship();  // calls: Item.ship
            unknown().ship();  // calls: -; possible: ?ship, ?unknown
        }

        lazy_static! { static ref FIRST: Item = load(); }  // calls: load
        cfg_if! { if #[cfg(windows)] { fn declared() {} } else { fn declared() {} } }
        with_feature! { fn either() {} }
        without_feature! { fn either() {} }
        macro_rules! tri { ($e:expr) => { match $e { Ok(a) => a, Err(b) => return Err(b) } } }
        macro_rules! fault { () => {{ let a = Fault; a }} }
        use self::Event::*;
        fn macros(item: Item) {
            Added(tri!(load()).remove(0).ship());  // calls: Event.Added, tri, load, Item.ship
            fault!().ship();  // calls: fault, Fault.ship
            assert!(item.ship(), "{}", declared());  // calls: Item.ship, declared#2
            either();  // calls: -; possible: either, either#2
            vec![Fault; 2][0].ship();  // calls: Fault.ship
            println!("é {a}", a = format!("{}",
                FIRST.ship()));  // calls: Item.ship
            matches!(load(), Ok(a) | Event::Added(_) if a[0].ship());  // calls: load, Item.ship
            json!({ "a": item.ship(), "b": [load()] });  // calls: Item.ship, load
            quote! { item.ship() };  // calls: -
        }
    """,
}

PROJECTS["cycles"] = {
    "lib.rs": """
        #[path = "a.rs"] mod a;
        pub use a::*;
        pub use a::ghost;
        type A = B;
        type B = A;
        trait P: Q {}
        trait Q: P { type T: Q; fn q(&self) -> Self::T; }
        struct Ring;
        impl std::ops::Deref for Ring { type Target = Ring; }
        struct Grows<T>(T);
        impl<T> std::ops::Deref for Grows<T> { type Target = <Grows<Grows<T>> as Deref>::Target; }
        fn run(a: A, p: &dyn P, grows: Grows<u8>) {
            ghost();  // calls: -
            a.go(); Ring.go(); grows.go();  // calls: -
            p.q().q();  // calls: Q.q
            real();  // calls: a.rs::real
        }
    """,
    "a.rs": """
        #[path = "lib.rs"] mod up;
        pub use self::up::*;
        pub use self::up::ghost;
        pub fn real() {}
    """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_edges_are_as_the_comments_say(name):
    check(PROJECTS[name])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", PROJECTS)
def test_incremental_equals_fresh(repo, name, seed):
    assert_incremental_equals_fresh(repo, PROJECTS[name], seed, steps=15, versions=VERSIONS.get(name))


def test_a_tree_with_no_manifest_finds_a_library_by_its_folder():
    user = "fn main() { shop_core::start() }  // calls: shop-core/src/lib.rs::start"
    check({"shop-core/src/lib.rs": "pub fn start() {}", "app/src/main.rs": user})


def test_many_types_of_one_name_keep_their_own_methods_and_read_few_files():
    body = "pub struct A;\nimpl A { fn new() {} }\nfn f() { A::new() }\n"
    linked = link({f"m{n}.rs": body for n in range(600)})
    assert all((path, "method:A.new") in file.links.targets for path, file in linked.items())
    assert max(len(file.reads) for file in linked.values()) < 600


def test_every_edge_starts_at_the_bytes_of_its_name():
    for files in PROJECTS.values():
        for path, file in link(files).items():
            source = files[path].encode()
            for edge in file.links.edges:
                if edge.byte not in {symbol.name_byte for symbol in file.symbols}:
                    assert source.startswith(edge.name.encode(), edge.byte)
                    assert source.count(b"\n", 0, edge.byte) + 1 == edge.line
