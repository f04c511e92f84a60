package dev.ratelimit.it.slice;

import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;

@WebFluxTest
class Boot4SliceTest extends SliceContract {}
