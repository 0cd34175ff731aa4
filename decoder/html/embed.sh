#!/usr/bin/env bash
# Usage: embed.sh FILE...
# Joins the sources of the page and of the SVG, and prints the C file that defines assets.h.
set -euo pipefail
export LC_ALL=C
shopt -s inherit_errexit

files=("$@")

# joined PATTERN: the files whose names match, in the order given.
joined() {
    for file in "${files[@]}"; do
        if [[ $file =~ $1 ]]; then cat "$file"; fi
    done
}

# Modules become one module by losing their imports and exports, so top-level names must differ.
as_one_module() {
    sed -e '/^import .*;$/d' -e '/^import /,/;$/d' -e 's/^export //'
}

# The content security policy admits the page's own script and style by their hashes, and no other.
policy_hash() {
    printf '%s' "$1" | sha256sum | head -c 64 | tr a-f A-F | basenc --base16 --decode | base64
}

# define NAME TEXT
define() {
    echo "const char $1[] = \"\""
    printf '%s' "$2" | od -An -v -to1 | sed -e 's/ /\\/g' -e 's/.*/    "&"/'
    echo ";"
}

style=$(joined 'page/[a-z_]+\.css$')
script=$(joined 'page/[a-z_]+\.js$' | as_one_module)
page=$(joined 'page/page\.html$')
svg_style=$(joined 'svg/[a-z_]+\.css$')
svg_script=$(joined 'svg/[a-z_]+\.js$')

page=${page/@STYLE_HASH@/"sha256-$(policy_hash "$style")"}
page=${page/@SCRIPT_HASH@/"sha256-$(policy_hash "$script")"}
page=${page/<!-- @STYLE@ -->/"<style>$style</style>"}
page=${page/<!-- @SCRIPT@ -->/"<script type=\"module\">$script</script>"}

echo '#include "decoder/html/assets.h"'
define html_page_opening "${page%\"@PROFILES@\"*}"
define html_page_closing "${page##*\"@PROFILES@\"}"$'\n'
define html_svg_style "$svg_style"
define html_svg_script "$svg_script"
