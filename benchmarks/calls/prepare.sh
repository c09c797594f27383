#!/bin/sh
# Download the code bases of docs/languages.md into FOLDER. It needs Debian 12, with `deb-src` among apt's sources.
# sh benchmarks/calls/prepare.sh FOLDER
set -eu
mkdir -p "$1/archives" && cd "$1/archives"

unpack() {
    mkdir "../$2" && tar xf "$1" -C "../$2" --strip-components 1 --no-same-owner
}

python3 -m pip download --quiet --no-deps --no-binary werkzeug,pytest werkzeug==3.1.3 pytest==8.3.4
unpack werkzeug-3.1.3.tar.gz werkzeug
unpack pytest-8.3.4.tar.gz pytest

unpack "$(npm pack --silent rxjs@7.8.1)" rxjs
unpack "$(npm pack --silent mongoose@8.9.5)" mongoose
unpack "$(npm pack --silent fastify@5.2.0)" fastify
unpack "$(npm pack --silent immer@10.1.1)" immer
git -c advice.detachedHead=false clone --quiet --depth 1 --branch v4.9.9 https://github.com/honojs/hono ../hono

apt-get download -qq librust-regex-syntax-dev=0.6.27-1 librust-tokio-dev=1.24.2-1 librust-bytes-dev=1.2.1-1
for package in *.deb; do
    dpkg-deb --extract "$package" .
done
mv usr/share/cargo/registry/regex-syntax-0.6.27 ../regex-syntax
mv usr/share/cargo/registry/tokio-1.24.2 ../tokio
mv usr/share/cargo/registry/bytes-1.2.1 ../bytes
# Debian lacks some of the crates that their tests use, and Cargo resolves all or none.
sed -i '/^\[.*dev-dependencies/,/^$/d' ../tokio/Cargo.toml ../bytes/Cargo.toml

apt-get source -qq --download-only jsoup=1.15.3-1 jackson-databind=2.14.0-1+deb12u1 \
    lua5.4=5.4.4-3+deb12u1 lz4=1.9.4-1 leveldb=1.23-4 fmtlib=9.1.0+ds1-2 \
    re2=20220601+dfsg-1 yaml-cpp=0.7.0+dfsg-8 \
    golang-github-yuin-goldmark=1.5.4-1 golang-github-klauspost-compress=1.15.12+ds1-3
for archive in *.orig.tar.*z; do
    package=${archive%%_*}
    unpack "$archive" "${package#golang-github-*-}"
done
