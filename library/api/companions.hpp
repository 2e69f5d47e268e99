// What the core exports for the libraries that are built with it. It is no part of the public API.
#pragma once

#include <lacuna/lacuna.h>

// Makes message this thread's lacuna_last_error(), and returns status.
extern "C" LACUNA_API lacuna_status lacuna_internal_report(lacuna_status status, const char* message);
