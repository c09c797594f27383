import pytest

from support.editing import assert_incremental_equals_fresh
from support.linking import check

PROJECTS = {}

PROJECTS["traits"] = {
    "text.h": """
        #define LIB_ENABLE_IF(...) std::enable_if_t<(__VA_ARGS__), int> = 0
        struct View { View(const char*); };
        struct Pattern {
          template <class S, LIB_ENABLE_IF(std::is_convertible<const S&, View>::value)> Pattern(const S&);
        };
        template <class T, class = void> struct is_locale : std::false_type {};
        template <class T> struct is_locale<T, std::void_t<decltype(T::classic())>> : std::true_type {};
        template <class... T> void format(Pattern pattern, T&&... rest) {}
        template <class L, class... T, LIB_ENABLE_IF(is_locale<L>::value)> // refers: is_locale
        void format(const L& locale, Pattern pattern, T&&... rest) {}

        template <class T, std::enable_if_t<!std::is_integral_v<T>, int> = 0> void show(T value) {}
        template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> void show(T value) {}
        template <class T> typename std::enable_if<std::is_enum<T>::value>::type put(T value) {}
        template <class T> requires std::is_class_v<T> || std::is_floating_point_v<T> void put(const T& value) {}
        void put(long value) {}

        struct Tag {};
        template <class T> struct is_tagged : std::is_base_of<Tag, T> {};
        template <class T, LIB_ENABLE_IF(is_tagged<T>::value)> void send(const T& value) {}
        inline void send(...) {}
    """,
    "main.cc": """
        #include "text.h"
        struct Locale { static Locale classic(); };
        struct Tagged : Tag {};
        enum Mode { fast };
        void run(Locale locale, Tagged tagged, Mode mode) {
          format("{}", 1); // calls: text.h::format
          format("{}", "text"); // calls: text.h::format
          format("{}", unknown); // calls: text.h::format
          format(locale, "{}", 1); // calls: text.h::format#2
          format(unknown, "{}"); // calls: -; possible: text.h::format, text.h::format#2
          show(1.5); // calls: text.h::show
          show(0); // calls: text.h::show#2
          show(unknown); // calls: -; possible: text.h::show, text.h::show#2
          put(mode); // calls: text.h::put
          put(1.5); // calls: text.h::put#2
          put(1); // calls: text.h::put#3
          send(tagged); // calls: text.h::send
          send(locale); // calls: text.h::send#2
        }
    """,
}

PROJECTS["undecided constraints"] = {
    "take.h": """
        template <class T, std::enable_if_t<outside::is_small<T>::value, int> = 0> void trait(T value) {}
        template <class T, LIB_REQUIRES_SMALL(T)> void macro(T value) {}
        template <class T, class = Small<T>> void alias(T value) {}
        template <Small T> void named(T value) {}
        template <class T> void clause(T value) requires Small<T> {}
        template <class T> auto probe(T value) -> decltype(value % 2) {}
        void brief(Small auto value) {}
        template <class T, class = std::enable_if_t<std::is_integral<T>::value>> void forwarded(T&& value) {}
        template <class T> struct is_big : std::false_type {};
        template <class T, class = std::enable_if_t<is_big<T>::value>> void special(T value) {}
        template <class I> typename I::value_type first(I position) {}
        template <class T> void open(T value) {}
        void trait(long); void macro(long); void alias(long); void named(long); void clause(long); void probe(long);
        void brief(long); void forwarded(long); void special(long); void first(...); void open(long);
    """,
    "main.cc": """
        #include "take.h"
        template <> struct is_big<int> : std::true_type {};
        void run(int n, std::vector<int> all) {
          trait(n); // calls: -; possible: take.h::trait, take.h::trait#2
          macro(n); // calls: -; possible: take.h::macro, take.h::macro#2
          alias(n); // calls: -; possible: take.h::alias, take.h::alias#2
          named(n); // calls: -; possible: take.h::named, take.h::named#2
          clause(n); // calls: -; possible: take.h::clause, take.h::clause#2
          probe(n); // calls: -; possible: take.h::probe, take.h::probe#2
          brief(n); // calls: -; possible: take.h::brief, take.h::brief#2
          forwarded(n); // calls: -; possible: take.h::forwarded, take.h::forwarded#2
          special(n); // calls: -; possible: take.h::special, take.h::special#2
          first(all.begin()); // calls: take.h::first
          first(&n); // calls: take.h::first#2
          open(n); // calls: take.h::open
        }
    """,
}

PROJECTS["arguments"] = {
    "main.cc": """
        template <class C> struct View { View(const C*); View(const std::basic_string<C>&); };
        void say(View<char> text) {}
        void say(View<wchar_t> text) {}
        template <int Bits, class T> void digits(T n) {}
        void digits(long n) {}
        template <class... T> void print(View<char> text, T... rest) {}
        template <class... T> void print(FILE* to, View<char> text, T... rest) {}
        struct File {
          void close() { SYSTEM(close(1)); } // calls: -; possible: ?SYSTEM, File.close
          void each(void (File::*method)()) { each(method); } // calls: File.each
        };
        void run(std::string narrow, std::wstring wide) {
          say("a"); say(narrow); // calls: say
          say(L"a"); say(wide); // calls: say#2
          digits<4>(1); // calls: digits
          digits(1); // calls: digits#2
          print(stderr, "a"); // calls: -; possible: print, print#2
        }
    """,
}

PROJECTS["namespaces that macros open"] = {
    "core.h": """
        #define LIB_BEGIN_NAMESPACE namespace lib { inline namespace v2 {
        #define LIB_END_NAMESPACE }}
        #define LIB_BEGIN_DETAIL_NAMESPACE namespace detail {
        #define LIB_END_DETAIL_NAMESPACE }
        LIB_BEGIN_NAMESPACE
        LIB_BEGIN_DETAIL_NAMESPACE
        void print(long n);
        struct Buffer { void grow(); };
        LIB_END_DETAIL_NAMESPACE
        namespace detail { inline void limit() {} }
        inline void print(int n) {
          detail::print(n); // calls: core.cc::detail.print
        }
        LIB_END_NAMESPACE
    """,
    "core.cc": """
        #include "core.h"
        LIB_BEGIN_NAMESPACE
        namespace detail {
        void print(long n) {}
        void Buffer::grow() {}
        }
        LIB_END_NAMESPACE
    """,
    "main.cc": """
        #include "core.h"
        using lib::detail::limit;
        void run(lib::detail::Buffer buffer) {
          lib::print(1L); // calls: core.h::print#2
          lib::detail::print(1); // calls: core.cc::detail.print
          buffer.grow(); // calls: core.cc::detail.Buffer.grow
          limit(); // calls: core.h::detail.limit
        }
    """,
}

PROJECTS["qualifiers beside a using directive"] = {
    "main.cc": """
        namespace lib { void go() {} void later(); namespace inner { void deep() {} } }
        namespace other { void stop() {} }
        void run() {
          using namespace lib;
          other::stop(); // calls: other.stop
          inner::deep(); // calls: lib.inner.deep
        }
        void lib::later() {
          other::stop(); // calls: other.stop
          inner::deep(); // calls: lib.inner.deep
        }
    """,
}

PROJECTS["annotations"] = {
    "main.cc": """
        #define GUARDED_BY(lock) __attribute__((guarded_by(lock)))
        #define LOCKS(lock) __attribute__((acquire_capability(lock)))
        #define REGISTER(name) static int name = enrol();
        struct Counter {
          int total GUARDED_BY(mutex); // calls: -; refers: GUARDED_BY
          void add() LOCKS(mutex); // calls: -; refers: LOCKS
        };
        REGISTER(counter) // calls: REGISTER
        void run() {}
    """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_edges_are_as_the_comments_say(name):
    check(PROJECTS[name])


@pytest.mark.parametrize("seed", range(2))
def test_incremental_equals_fresh(repo, seed):
    files = {f"{name.split()[0]}/{path}": text for name, each in PROJECTS.items() for path, text in each.items()}
    assert_incremental_equals_fresh(repo, files, seed, steps=40)
