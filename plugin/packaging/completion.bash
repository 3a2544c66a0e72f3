# shellcheck shell=bash
# Bash completion for cutide and cutide-workloads. It asks the programs, so it is never out of date.

# Sets COMPREPLY to the lines of standard input that begin with $word.
_cutide_offer() {
	local line
	while IFS= read -r line; do
		[[ -n $line && $line == "$word"* ]] && COMPREPLY+=("$line")
	done
}

_cutide_offer_paths() {
	compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(compgen "${1:--f}" -- "$word")
}

_cutide_offer_options() {
	_cutide_offer < <(sed -nE 's/^  (-., )?(--[a-z][a-z-]*).*/\2/p' <<<"$help")
}

# Sets $kind to the name that $help gives an option's value, and $about to what it says of it.
# Fails if the option takes no value.
_cutide_describe() {
	local line pattern='^  ((-.), )?(--[a-z-]+)[= ]([A-Z][^ ]*) +(.*)'
	while IFS= read -r line; do
		if [[ $line =~ $pattern && ($1 == "${BASH_REMATCH[2]:-none}" || $1 == "${BASH_REMATCH[3]}") ]]; then
			kind=${BASH_REMATCH[4]} about=${BASH_REMATCH[5]}
			return 0
		fi
	done <<<"$help"
	return 1
}

# Splits the line up to the cursor into $before and $word, with --option=value as two words.
_cutide_read_line() {
	local i
	for ((i = 1; i < COMP_CWORD; i++)); do
		# Bash splits at a colon too, as in net://host.
		if ((${#before[@]})) && [[ ${COMP_WORDS[i]} == : || ${COMP_WORDS[i - 1]} == : ]]; then
			before[-1]+=${COMP_WORDS[i]}
		elif [[ ${COMP_WORDS[i]} != = ]]; then
			before+=("${COMP_WORDS[i]}")
		fi
	done
	[[ ${COMP_WORDS[COMP_CWORD]} == = ]] || word=$1
}

_cutide_offer_values() {
	case $1:$kind in
	--table:*)
		_cutide_offer < <("$program" report --table '?' 2>&1 |
			sed -n 's/.*choose from: //p' | tr ' ' '\n')
		;;
	*:FORMAT | *:LEVEL)
		# The choices are the single words in a list such as "a (the default), b or c".
		_cutide_offer < <(sed -E 's/ ?\([^)]*\)//g; s/(,|;|:)? or |(,|;|:) /\n/g' <<<"$about" |
			grep -x '[a-z]*')
		;;
	*:PID) _cutide_offer < <(cd /proc && printf '%s\n' [0-9]*) ;;
	*:DIR) _cutide_offer_paths -d ;;
	*:FILE | *:OUT) _cutide_offer_paths ;;
	esac
}

# Prints the place in $before of the program that the command runs. Fails if $word is an option of
# the command, or the value of one. Where a trace may stand instead, a program needs the "--".
_cutide_program_index() {
	local i
	[[ $help != *'| TRACE'* || " ${before[*]} " == *' -- '* ]] || return 1
	for ((i = 1; i < ${#before[@]}; i++)); do
		case ${before[i]} in
		--) echo $((i + 1)) && return 0 ;;
		-*) _cutide_describe "${before[i]}" && ((i++)) ;;
		*) echo "$i" && return 0 ;;
		esac
	done
	((i == ${#before[@]})) && [[ $word != -* ]] && echo "$i"
}

_cutide() {
	local program=${1/#\~\//$HOME/} before=() word='' help kind about index
	COMPREPLY=()
	_cutide_read_line "$2"
	if ((${#before[@]} == 0)) || [[ ${before[*]} == help ]]; then
		_cutide_offer < <("$program" --help 2>/dev/null |
			sed -nE '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p')
		[[ $word != -* ]] || _cutide_offer <<<$'--help\n--version'
		return 0
	fi

	help=$("$program" "${before[0]}" --help 2>/dev/null) || return 0
	if [[ $help == *'-- PROGRAM'* ]] && index=$(_cutide_program_index); then
		if ((index < ${#before[@]})); then
			_cutide_offer_paths
		else
			_cutide_offer_paths -c
		fi
	elif _cutide_describe "${before[-1]}"; then
		_cutide_offer_values "${before[-1]}"
	elif [[ $word == -* ]]; then
		_cutide_offer_options
	else
		_cutide_offer_paths
	fi
	return 0
}

_cutide_workloads() {
	local program=${1/#\~\//$HOME/} before=() word='' help kind about list name
	COMPREPLY=()
	_cutide_read_line "$2"
	help=$("$program" --help 2>/dev/null) && list=$("$program" --list) || return 0
	if ((${#before[@]})) && _cutide_describe "${before[-1]}"; then
		[[ ${before[-1]} == --variant ]] || return 0
		for name in "${before[@]}"; do
			_cutide_offer < <(awk -v name="$name:" \
				'/^[^ ]/ { ours = $1 == name; next } ours { print $1 }' <<<"$list")
		done
	elif [[ $word == -* ]]; then
		_cutide_offer_options
	else
		_cutide_offer < <(sed -nE 's/^([a-z0-9-]+):.*/\1/p' <<<"$list")
	fi
	return 0
}

complete -F _cutide cutide
complete -F _cutide_workloads cutide-workloads
