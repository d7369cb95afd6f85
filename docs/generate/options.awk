# Turns the options of a --help text into man(7). With with_prose set, also its usage line and the text around them.

function escaped(text,    out, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "`" || c == "'" ? "\\(aq" : c)
    }
    return out ~ /^\./ ? "\\&" out : out
}

function trimmed(text) {
    sub(/^ +/, "", text)
    return text
}

/^ ? ? ? ?  -/ {
    if (heading != "")
        print ".SS " escaped(heading)
    heading = ""
    line = trimmed($0)
    gap = index(line, "  ")
    print ".TP\n\\fB" escaped(gap ? substr(line, 1, gap - 1) : line) "\\fR"
    print gap ? escaped(trimmed(substr(line, gap))) : "\\&"
    in_option = 1
    next
}
/^   / && in_option { print escaped(trimmed($0)); next }
/^$/ { next }
/^(Usage|Options):$/ { next }
/^[A-Z][^.]*:$/ { heading = substr($0, 1, length($0) - 1); next }
!with_prose { in_option = 0; next }
/^(Usage: |  )npuanalyse / && !titled++ { sub(/^Usage: /, ""); print ".SS " escaped(trimmed($0)); next }
{
    if (in_option)
        print ".PP"
    in_option = 0
    print escaped(trimmed($0))
}
