import json

import pytest

from support.editing import assert_incremental_equals_fresh
from support.linking import check, link

PROJECTS = {}


def database(*flags):
    command = {"directory": "/elsewhere/app/build", "file": "../src/main.c", "command": " ".join(["cc", *flags])}
    return json.dumps([command], indent=1)


PROJECTS["macros that call an argument"] = {
    "try.h": """
        #define TRY(check, value) if (!check(value)) return 1
        #define TRY_ZERO(unused, check) TRY(check, 0)
        #define BRACKETED(check) (check)(0)
        #define KEEP(table, close) ((table)->close(0), keep(close))
        #define LOOP(check) LOOP(check)
    """,
    "main.c": """
        #include "try.h"
        int valid(int value) { return value; }
        int other(int value) { return value; }
        int main(void) {
            TRY(valid, other); // calls: try.h::TRY, valid
            TRY_ZERO(other, /* the check */ valid); // calls: try.h::TRY_ZERO, valid
            BRACKETED(valid); // calls: try.h::BRACKETED, valid
            KEEP(0, valid); // calls: try.h::KEEP
            LOOP(valid); // calls: try.h::LOOP
            TRY(unknown, 1); // calls: try.h::TRY; possible: -
        }
    """,
}

PROJECTS["linking"] = {
    "include/lib/store.h": """
        #ifndef STORE_H
        #define STORE_H
        #ifdef __cplusplus
        extern "C" {
        #endif
        typedef struct store store;
        STORE_API int store_open(store *s); // refers: STORE_API, src/store.c::store_open, store
        STORE_API store (store_copy) (store *s);
        static inline int twice(int x) { return x * 2; }
        #define STORE_API
        #define REOPEN(s) do { store_open(s); } while (0) // calls: src/store.c::store_open
        #ifdef __cplusplus
        }
        #endif
        #endif
    """,
    "src/store.c": """
        #include <lib/store.h> // imports: include/lib/store.h
        static int helper(void);
        int store_open(store *s) {
            return helper(); // calls: helper#2
        }
        static int helper(void) { return twice(1); } // calls: include/lib/store.h::twice
        store store_copy(store *s) { return *s; }
        int read(int fd) { return fd; }
    """,
    "src/main.c": """
        #include "lib/store.h"
        #include <unistd.h>
        static int helper(void) { return 0; }
        static int store_size(int (*twice)(int)) {
            return twice(2); // calls: -
        }
        int main(void) {
            helper(); // calls: helper
            store_open(0); // calls: src/store.c::store_open
            store_copy(0); // calls: src/store.c::store_copy
            REOPEN(0); // calls: include/lib/store.h::REOPEN
            read(0); // calls: -; possible: ?read
        }
    """,
    "src/other.c": """
        int helper(void);
        void other(void) {
            helper(); // calls: helper
            twice(1); // calls: -
        }
    """,
    "src/client.cc": """
        #include "lib/store.h"
        void use() { store_open(nullptr); } // calls: src/store.c::store_open
    """,
}

PROJECTS["alternatives"] = {
    "os.h": """
        void nap(void);
        #ifdef _WIN32
        #define unlink _unlink
        #endif
    """,
    "unix/os.c": "void nap(void) {}\n",
    "win/os.c": "void nap(void) {}\n",
    "win/loop.c": """
        #include "../os.h"
        void loop(void) { nap(); } // calls: win/os.c::nap
    """,
    "main.c": """
        #include "os.h"
        #if defined(_WIN32) && !defined(NO_CLOCK)
        static int now(void) { return 1; }
        static int later(void) { return now(); } // calls: now
        #else
        static int now(void) { return 2; }
        #endif
        #if 0
        static int now(void) { it's gone
        #endif
        #ifdef WIDE
        int run(long n) {
        #else
        int run(int n) {
        #endif
            nap(); // calls: unix/os.c::nap; possible: win/os.c::nap
            unlink("x"); // calls: -
            return now(); // calls: now#2; possible: now
        }
    """,
}

PROJECTS["function pointers"] = {
    "ops.h": """
        struct ops { int (*open)(void); int (*close)(void); };
        struct other { int (*open)(void); };
    """,
    "disk.c": """
        #include "ops.h"
        static int disk_open(void) { return 0; }
        static int disk_close(void) { return 0; }
        static int net_open(void) { return 0; }
        static int unrelated(void) { return 0; }
        const struct ops disk = { .open = disk_open };
        struct ops table[] = { { 0, disk_close } };
        void set(struct ops *o, struct other *x) { o->open = &net_open; x->open = unrelated; }
    """,
    "use.c": """
        #include "ops.h"
        void use(struct ops *o) {
            o->open(); // calls: -; possible: disk.c::disk_open, disk.c::net_open
            (*o->close)(); // possible: disk.c::disk_close
        }
    """,
}

PROJECTS["function pointers in structs of one name"] = {
    "ops.h": """
        struct ops { union { int (*open)(void); long spare; }; };
        typedef struct ops ops_t;
        struct device { struct ops ops; };
    """,
    "disk.c": """
        #include "ops.h"
        static int by_tag(void) { return 0; }
        static int by_typedef(void) { return 0; }
        static int nested(void) { return 0; }
        struct ops tagged = { .open = by_tag };
        ops_t named = { .open = by_typedef };
        struct device device = { .ops = { .open = nested } };
    """,
    "private.c": """
        struct ops { int (*open)(void); };
        static int unrelated(void) { return 0; }
        struct ops own = { .open = unrelated };
    """,
    "use.c": """
        #include "ops.h"
        void use(ops_t *o) {
            o->open(); // possible: disk.c::by_tag, disk.c::by_typedef, disk.c::nested
        }
    """,
}

PROJECTS["database"] = {
    "build/compile_commands.json": database("-I../vendor/b"),
    "vendor/a/config.h": "static int level(void) { return 1; }\n",
    "vendor/b/config.h": "static int level(void) { return 2; }\n",
    "src/main.c": """
        #include <config.h> // imports: vendor/b/config.h
        int main(void) { return level(); } // calls: vendor/b/config.h::level
    """,
}

PROJECTS["classes"] = {
    "shape.h": """
        #include <memory>
        namespace geo {
        class Canvas;
        class GEO_EXPORT Shape {
         public:
          explicit Shape(int sides);
          virtual double area() const = 0;
          void scale(int by);
          void scale(double by) LOCKS_EXCLUDED(mutex_);
          void scale(const Shape& like);
          int& id() { return id_; }
          int id() const { return id_; }
          Canvas* const canvas_ GUARDED_BY(mutex_);
         private:
          struct Cache;
          std::unique_ptr<Cache> cache_;
          int id_;
        };
        struct Square : Shape {
          Square() : Shape(4) {} // calls: geo.Shape
          double area() const override; // refers: shape.cc::Square.area
          void scale(int by); // overrides: -
        };
        void describe(const Shape& shape);
        }
    """,
    "canvas.h": "namespace geo { class Canvas { public: void clear() {} }; }\n",
    "shape.cc": """
        #include "shape.h"
        #include "canvas.h"
        namespace geo {
        struct Shape::Cache { void drop() {} };
        Shape::Shape(int sides) {}
        void Shape::scale(int by) {
          cache_->drop(); // calls: geo.Shape.Cache.drop
          canvas_->clear(); // calls: canvas.h::geo.Canvas.clear
          scale(1.5); // calls: geo.Shape.scale#2
        }
        void Shape::scale(double by) { this->scale(*this); } // calls: geo.Shape.scale#3
        void Shape::scale(const Shape& like) { like.id(); } // calls: shape.h::geo.Shape.id#2
        }
        using namespace geo;
        double Square::area() const { return 1; } // overrides: shape.h::geo.Shape.area
        void geo::describe(const Shape& shape) {}
    """,
    "main.cc": """
        #include "shape.h"
        namespace g = geo;
        namespace { void tidy() {} }
        void draw(std::vector<std::shared_ptr<g::Shape>>& all, std::map<int, geo::Square> named) {
          for (const auto& each : all) each->area(); // calls: shape.h::geo.Shape.area
          named.find(1)->second.area(); // calls: shape.cc::Square.area
          all[0]->id(); // calls: shape.h::geo.Shape.id
          auto made = std::make_unique<geo::Square>();
          describe(*made); // calls: shape.cc::geo.describe
          geo::Square square; // calls: shape.h::geo.Square
          all.clear(); // calls: -
          tidy(); // calls: tidy
        }
    """,
    "other.cc": "namespace { void tidy() {} }\n",
}

PROJECTS["templates"] = {
    "box.hpp": """
        struct Cat { void speak() {} };
        struct Text { Text(const char*) {} };
        template <class T> struct Box { T& get(); static void kind() {} };
        template <> struct Box<bool> { static void kind() {} };
        template <class T> struct Crate : Box<T> {};
        template <class T> T same(T value) { return value; }
        template <class T> void poke(T value) { value.speak(); } // calls: -; possible: ?speak
        inline void say(Text text) {}
        inline void say(Cat cat) {}
    """,
    "use.cpp": """
        #include "box.hpp"
        using Cats = Crate<Cat>;
        void use(Cats cats, Cat cat) {
          cats.get().speak(); // calls: box.hpp::Box.get, box.hpp::Cat.speak
          same(cat).speak(); // calls: box.hpp::same, box.hpp::Cat.speak
          Box<int>::kind(); // calls: box.hpp::Box.kind
          Box<bool>::kind(); // calls: box.hpp::Box.kind#2
          say("hello"); // calls: box.hpp::say
          Box<Cat> box(same(cat)); // calls: box.hpp::same
          auto later = [](Cat* c) { c->speak(); }; // calls: box.hpp::Cat.speak
        }
    """,
}

PROJECTS["nested classes and variadic overloads"] = {
    "log.cc": """
        struct Log { class Lock; void flush(Lock* lock); };
        class Log::Lock { public: Lock(); void hold() {} };
        Log::Lock::Lock() {}
        void Log::flush(Lock* lock) { lock->hold(); } // calls: Log.Lock.hold
        void warn(const char* format, va_list rest) {}
        void warn(const char* format, ...) {
          va_list rest;
          warn(format, rest); // calls: warn
          warn(format, unknown); // calls: warn#2
        }
    """,
}

PROJECTS["cuda"] = {
    "kernels.cuh": """
        template <int N> __global__ void __launch_bounds__(256) fill(float* __restrict__ out) {}
        __global__ void add(float* out);
        struct Vec {
          LIB_HOST_DEVICE Vec(float x) {}
          __host__ __device__ float norm() const { return 0; }
        };
    """,
    "kernels.cu": """
        #include "kernels.cuh"
        static int blocks() { return 1; }
        __global__ void add(float* out) {
          __shared__ Vec tile[32];
          tile[threadIdx.x].norm(); // calls: kernels.cuh::Vec.norm
        }
        void launch(float* out) {
          add<<<blocks(), 256>>>(out); // calls: add, blocks
          fill<4><<<1, 2, 0, 0>>>(out); // calls: kernels.cuh::fill
        }
    """,
}

PROJECTS["cycles"] = {
    "a.h": """
        #include "b.h"
        struct A : B { void ping() {} };
        typedef Right Left;
        namespace one { using namespace two; }
        #define HERE THERE
    """,
    "b.h": """
        #include "a.h"
        struct B : A { B operator->(); };
        typedef Left Right;
        namespace two { using namespace one; }
        #define THERE HERE
    """,
    "main.cc": """
        #include "b.h"
        void run(B b, Left left) {
          b.ping(); // calls: a.h::A.ping
          b->ping(); // possible: ?ping
          left.ping(); // possible: ?ping
          one::ghost(); // possible: ?ghost
          HERE(); // calls: a.h::HERE
        }
    """,
}

PROJECTS["headers that could be either"] = {
    "plain.h": "struct list { int class; struct list *new; };\nint push(struct list *this);\n",
    "plain.c": "int push(struct list *this) { return 0; }\n",
    "bare.h": "void show(int n);\nvoid show(const char *text);\n",
    "bare.cc": "void show(int n) {}\nvoid show(const char *text) {}\n",
    "timer.h": "struct Timer { Timer() {} void stop() {} };\n",
    "main.cc": """
        #include "plain.h"
        #include "bare.h"
        #include "timer.h"
        DEFINE_FLAG(unsigned int, size, 8);
        MAYBE_UNUSED(static int spare(void)) { return push(0); } // calls: plain.c::push
        void run(Timer timer) {
          show("text"); // calls: bare.cc::show#2
          timer.stop(); // calls: timer.h::Timer.stop
          spare(); // calls: spare
        }
    """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_edges_are_as_the_comments_say(name):
    check(PROJECTS[name])


@pytest.mark.parametrize("seed", range(2))
def test_incremental_equals_fresh(repo, seed):
    files = {f"{name.split()[0]}/{path}": text for name, each in PROJECTS.items() for path, text in each.items()}
    assert_incremental_equals_fresh(repo, files, seed, steps=40)


@pytest.mark.parametrize("seed", range(2))
def test_incremental_equals_fresh_as_include_paths_change(repo, seed):
    versions = {"build/compile_commands.json": [database("-I", "../vendor/a"), database(), "[{"]}
    assert_incremental_equals_fresh(repo, PROJECTS["database"], seed, steps=15, versions=versions)


@pytest.mark.parametrize("name", PROJECTS)
def test_files_saved_with_a_bom_and_crlf_give_the_same_edges(name):
    def edges(files):
        linked = link(files).values()
        return [
            (e.kind, e.name, e.line, e.target >= 0 and f.links.targets[e.target]) for f in linked for e in f.links.edges
        ]

    saved = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in PROJECTS[name].items()}
    assert edges(saved) == edges(PROJECTS[name])


def test_many_programs_each_link_their_own_function_of_one_name():
    files = {}
    for n in range(100):
        files[f"p{n}/step.h"] = "void step(void);\n"
        files[f"p{n}/step.c"] = "void step(void) {}\n"
        files[f"p{n}/main.c"] = f'#include "step.h"\nint main(void) {{ step(); }} // calls: p{n}/step.c::step\n'
    check(files)


def test_a_call_among_too_many_overloads_stays_possible():
    overloads = "".join(f"void f(T{n} x) {{}}\n" for n in range(300))
    check({"a.cc": overloads + "void g() { f(1); } // calls: -; possible: ?f\n"})
