# cmake -DOUTPUT=FILE.c -P embed.cmake: puts the style and the scripts into page.html, and writes
# it as the C strings of page.h.
set(here ${CMAKE_CURRENT_LIST_DIR})
file(READ ${here}/page.html page)
file(READ ${here}/style.css style)
string(REPLACE "<link rel=\"stylesheet\" href=\"style.css\">" "<style>\n${style}</style>" page
	"${page}")
file(GLOB scripts RELATIVE ${here} ${here}/*.js)
foreach(name IN LISTS scripts)
	file(READ ${here}/${name} script)
	string(REPLACE "<script src=\"${name}\">" "<script>\n${script}" page "${page}")
endforeach()

string(FIND "${page}" "@DATA@" split)
string(SUBSTRING "${page}" 0 ${split} before)
math(EXPR split "${split} + 6")
string(SUBSTRING "${page}" ${split} -1 after)

set(code "#include \"analysis/render/page/page.h\"\n")
foreach(part before after)
	string(HEX "${${part}}" bytes)
	string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
	string(APPEND code "const char page_${part}_data[] = \"${bytes}\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}")
