# Packs what `make rpm` has built, and is run by it.
%global debug_package %{nil}
%global __brp_python_bytecompile %{nil}
%global __brp_compress %{nil}
%global _build_id_links none

Name:    npuprof
Version: %{npuprof_version}
Release: 1%{?dist}
Summary: Profiler for training on Ascend NPUs
License: Unspecified

%description
npucollect captures a job. npuanalyse turns its captures, and those of
torch_npu and msprof, into traces, tables, databases and findings.

%install
%{npuprof_make} install DESTDIR=%{buildroot} PREFIX=/usr LIB=lib64
strip --strip-unneeded %{buildroot}/usr/bin/* %{buildroot}/usr/lib64/libnpucollect.so.0
gzip -9n %{buildroot}/usr/share/man/man1/*.1

%post -p /sbin/ldconfig

%preun
# Python leaves these when root imports the package.
rm -rf /usr/share/npuprof/python/*/__pycache__

%postun -p /sbin/ldconfig

%files
/usr/bin/*
/usr/include/npucollect.h
/usr/lib64/libnpucollect.so*
/usr/lib64/pkgconfig/npucollect.pc
/usr/share/bash-completion/completions/*
/usr/share/man/man1/*
/usr/share/npuprof
%doc /usr/share/doc/npuprof
