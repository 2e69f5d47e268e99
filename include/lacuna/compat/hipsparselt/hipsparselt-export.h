/* For programs that include this header of hipSPARSELt's, or use its macro. */
#ifndef LACUNA_HIPSPARSELT_EXPORT_H
#define LACUNA_HIPSPARSELT_EXPORT_H

#define HIPSPARSELT_EXPORT __attribute__((visibility("default")))

#endif
