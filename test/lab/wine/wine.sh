#!/usr/bin/env bash
# Runs windows/amd64 Go programs under Wine 8. docs/windows.md says what such a run proves.
#
#   wine.sh PROGRAM.exe [ARG...]   run it; also GOOS=windows go test -exec /path/to/wine.sh ./...
#   wine.sh --relay NAME SOCKET    serve \\.\pipe\NAME from a unix socket until stopped
#   wine.sh --stop                 end every Wine process of this prefix
#
# Needs wine, wine64 and x86_64-w64-mingw32-gcc. REFIT_WINE names the prefix (700 MB), made on first use.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
: "${1:?usage: see the head of this file}"
WINEPREFIX=$(realpath -m "${REFIT_WINE:-${XDG_CACHE_HOME:-$HOME/.cache}/refit/wine}")
# Wine would run its own dism.exe and netsh.exe even where a test has replaced them.
export WINEPREFIX WINEDEBUG=${WINEDEBUG:--all} WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=;dism.exe,netsh.exe=n,b'
export LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY
system=$WINEPREFIX/drive_c/windows/system32

if [[ $1 == --stop ]]; then
  [[ -d $WINEPREFIX ]] || exit 0
  wineserver -k || true
  exec wineserver -w
fi

# Wine's background processes must hold neither the lock nor the caller's output, or go test waits for them.
quiet() { "$@" </dev/null &>>"$WINEPREFIX/setup.log" 9>&-; }
set_value() { quiet wine reg add "$1" /f /v "$2" /t "$3" /d "$4"; }

prepare() {
  local cc=(x86_64-w64-mingw32-gcc -O2 -s -Wall) key='HKLM\Software\Microsoft\Windows NT\CurrentVersion'
  "${cc[@]}" -shared -o "$system/bcryptprimitives.dll" "$here/wine-shim.c" -lntdll
  "${cc[@]}" -o "$system/wine-relay.exe" "$here/wine-relay.c"
  # Report Windows Server 2022.
  set_value "$key" CurrentVersion REG_SZ 10.0
  set_value "$key" CurrentMajorVersionNumber REG_DWORD 10
  set_value "$key" CurrentMinorVersionNumber REG_DWORD 0
  set_value "$key" CurrentBuild REG_SZ 20348
  set_value "$key" CurrentBuildNumber REG_SZ 20348
  set_value "$key" UBR REG_DWORD 1
  set_value "$key" ProductName REG_SZ 'Windows Server 2022 Datacenter'
  set_value "$key" InstallationType REG_SZ Server
  set_value 'HKLM\System\CurrentControlSet\Control\ProductOptions' ProductType REG_SZ ServerNT
}

mkdir -p "$WINEPREFIX"
{
  flock 9
  trap 'echo "wine.sh: setup failed, see $WINEPREFIX/setup.log" >&2' EXIT
  quiet wineserver -p60 || true # it fails when one is running already
  quiet wine cmd /c exit        # boots the prefix; an explicit wineboot on top would break services
  stamp=$(cat "$here"/wine{.sh,-shim.c,-relay.c} | sha256sum)
  [[ -f $WINEPREFIX/stamp && $(<"$WINEPREFIX/stamp") == "$stamp" ]] || { prepare; echo "$stamp" >"$WINEPREFIX/stamp"; }
  trap - EXIT
} 9>"$WINEPREFIX/lock"

if [[ $1 == --relay ]]; then
  name=${2:?no NAME} socket=${3:?no SOCKET}
  exec 8>"$WINEPREFIX/relay-$name.lock" # Wine itself would let two servers share a pipe name
  flock -n 8 || { echo "wine.sh: a relay already serves $name" >&2; exit 1; }
  exec wine wine-relay.exe "\\\\.\\pipe\\$name" "$(realpath -m "$socket")"
fi
exec wine "$@"
