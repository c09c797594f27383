#!/bin/sh
# Download Flask's family of projects into FOLDER/family/PROJECT, and the judge into FOLDER/tools.
# sh benchmarks/across/prepare.sh FOLDER
set -eu
mkdir -p "$1/tools" && cd "$1"

for each in flask==3.1.3 werkzeug==3.1.9 jinja2==3.1.6 click==8.5.1 itsdangerous==2.2.0 markupsafe==3.0.4 \
    blinker==1.9.0 quart==0.22.0 flask-sqlalchemy==3.1.1 flask-login==0.6.3 flask-wtf==1.3.0 \
    flask-caching==2.5.1 flask-cors==6.0.5 flask-migrate==4.1.0; do
    name=${each%==*}
    python3 -m pip download --quiet --no-deps --no-binary "$name" --dest "tools/$name" "$each"
    mkdir -p "family/$name"
    tar xzf tools/"$name"/*.tar.gz -C "family/$name" --strip-components 1 --no-same-owner
done
npm install --silent --prefix tools pyright@1.1.414
