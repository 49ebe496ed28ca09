/* For CURLOPT_OPENSOCKETFUNCTION. libcurl's own sockets would be inherited by the programs that
 * Lodge runs, such as a hook or the builder of an image. */
#pragma once

#include <curl/curl.h>

static inline curl_socket_t open_curl_socket(void *context, curlsocktype purpose,
                                             struct curl_sockaddr *address)
{
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}
