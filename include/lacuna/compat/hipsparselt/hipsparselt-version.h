/* The release of hipSPARSELt whose interface Lacuna offers. */
#ifndef LACUNA_HIPSPARSELT_VERSION_H
#define LACUNA_HIPSPARSELT_VERSION_H

#define hipsparseltVersionMajor 0
#define hipsparseltVersionMinor 2
#define hipsparseltVersionPatch 9
#define hipsparseltVersionTweak lacuna

#endif
