#!/bin/sh
# Download each family of related projects into FOLDER/FAMILY/PROJECT, and the judges into FOLDER/tools.
# sh benchmarks/across/prepare.sh FOLDER [FAMILY...]
# Go and Rust come from Debian 12.
set -eu
mkdir -p "$1/tools" && cd "$1" && shift
unpack() { mkdir -p "$2" && tar xzf "$1" -C "$2" --strip-components 1 --no-same-owner; }

python() {
    for each in flask==3.1.3 werkzeug==3.1.9 jinja2==3.1.6 click==8.5.1 itsdangerous==2.2.0 markupsafe==3.0.4 \
        blinker==1.9.0 quart==0.22.0 flask-sqlalchemy==3.1.1 flask-login==0.6.3 flask-wtf==1.3.0 \
        flask-caching==2.5.1 flask-cors==6.0.5 flask-migrate==4.1.0; do
        name=${each%==*}
        python3 -m pip download --quiet --no-deps --no-binary "$name" --dest "tools/$name" "$each"
        unpack tools/"$name"/*.tar.gz "python/$name"
    done
    npm install --silent --prefix tools pyright@1.1.414
}

node() {
    for each in redux@5.0.1 react-redux@9.2.0 @reduxjs/toolkit@2.8.2 reselect@5.1.1 immer@10.1.1 redux-thunk@3.1.0 \
        rxjs@7.8.2 redux-observable@3.0.0-rc.2; do
        name=$(basename "${each%@*}")
        unpack "tools/$(npm pack --silent --pack-destination tools "$each")" "node/$name"
        # A repository would not hold what is built.
        find "node/$name" -mindepth 1 -maxdepth 1 ! -name src ! -name package.json -exec rm -r {} +
    done
    npm install --silent --prefix tools typescript@5
}

debian() { (cd tools && apt-get download -qq "$1" && dpkg-deb -x "${1%=*}"_*.deb debian); }

golang() {
    debian golang-github-spf13-cobra-dev=1.6.1-1
    debian golang-github-spf13-pflag-dev=1.0.6~git20210604-d5e0c0615ace-1
    mkdir -p golang && cp -r tools/debian/usr/share/gocode/src/github.com/spf13/* golang
}

rust() {
    mkdir -p rust
    for each in regex=1.7.1 regex-syntax=0.6.27; do
        debian "librust-${each%=*}-dev=${each#*=}-1"
        cp -r "tools/debian/usr/share/cargo/registry/${each%=*}-${each#*=}" "rust/${each%=*}"
    done
}

java() {
    for each in commons-lang-3.20.0 commons-text-1.15.0; do
        name=${each%-*}
        git clone --quiet --bare --depth 1 --branch "rel/$each" "https://github.com/apache/$name" "tools/$name"
        mkdir -p "java/$name"
        git -C "tools/$name" archive "rel/$each" src/main/java pom.xml | tar x -C "java/$name" --no-same-owner
    done
}

for family in ${*:-python node golang rust java}; do "$family"; done
