#!/bin/sh
# Download each family of related projects into FOLDER/FAMILY/PROJECT, and the judges into FOLDER/tools.
# sh benchmarks/across/prepare.sh FOLDER [FAMILY...]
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

golang() {
    mkdir -p golang
    for each in cobra@v1.9.1 pflag@v1.0.6; do
        go mod download "github.com/spf13/$each"
        cp -r --no-preserve=mode "$(go env GOMODCACHE)/github.com/spf13/$each" "golang/${each%@*}"
    done
}

rust() {
    cargo init --quiet --vcs none --name crates tools/crates
    (cd tools/crates && cargo add --quiet regex-automata@=0.4.9 regex-syntax@=0.8.5 && cargo vendor --quiet --respect-source-config)
    mkdir -p rust && cp -r tools/crates/vendor/regex-automata tools/crates/vendor/regex-syntax rust
}

java() {
    for each in commons-lang3:3.17.0 commons-text:1.13.0; do
        mvn --quiet --batch-mode dependency:copy "-Dartifact=org.apache.commons:$each:jar:sources" -DoutputDirectory=tools
        name=${each%:*}
        mkdir -p "java/$name/src/main/java"
        python3 -m zipfile --extract "tools/$name-${each#*:}-sources.jar" "java/$name/src/main/java"
    done
}

for family in ${*:-python node golang rust java}; do "$family"; done
