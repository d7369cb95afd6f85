/* The release of npuprof. Every stored format has a version of its own, beside its definition. */
#ifndef SCHEMAS_VERSION_H
#define SCHEMAS_VERSION_H

#define NPUPROF_VERSION "0.2.0"

#endif
