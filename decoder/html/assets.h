/* The files of page/ and svg/, as embed.sh puts them into the program. */
#ifndef DECODER_HTML_ASSETS_H
#define DECODER_HTML_ASSETS_H

/* The whole page but for its data, which goes between the two. */
extern const char html_page_opening[];
extern const char html_page_closing[];

extern const char html_svg_style[];
extern const char html_svg_script[];

#endif
