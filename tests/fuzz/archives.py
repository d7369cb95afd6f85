"""Small archives with each kind of member, as seeds."""

import io
import tarfile
import zipfile

MEMBERS = (("a", tarfile.DIRTYPE), ("a/b/c", tarfile.REGTYPE), ("../性能", tarfile.REGTYPE), ("twin", tarfile.LNKTYPE),
           ("link", tarfile.SYMTYPE))


def tar():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, kind in MEMBERS:
            info = tarfile.TarInfo(name)
            info.type = kind
            info.size = 4 if info.isreg() else 0
            info.linkname = "a/b/c" if info.islnk() or info.issym() else ""
            archive.addfile(info, io.BytesIO(b"text"))
    return data.getvalue()[:9 * tarfile.BLOCKSIZE]


def zip_file():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, method in ("a/", zipfile.ZIP_STORED), ("a\\b", zipfile.ZIP_STORED), ("../性能", zipfile.ZIP_DEFLATED):
            archive.writestr(zipfile.ZipInfo(name), "text" * 4, method)
    return data.getvalue()
