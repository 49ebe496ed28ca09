lodge_library(net SOURCES
    api_error.c byte_range.c dialer.c http_body.c http_connection.c http_reply.c http_request.c
    http_server.c ip.c link.c relay.c request_parser.c resolver.c sha1.c socket.c stream.c subnets.c
    url.c websocket_frame.c websocket_handshake.c worker.c
    pings/datagram_pings.c pings/pings.c pings/ration.c pings/websocket_pings.c
    LINKS lodge_base llhttp)
add_subdirectory(grpc)
add_subdirectory(tls)
