package dev.ratelimit.it.slice;

import org.springframework.boot.test.autoconfigure.web.reactive.WebFluxTest;
import org.springframework.context.annotation.Import;

/** This version's slice takes in no components that it does not know. */
@WebFluxTest
@Import(Tenant.class)
class Boot3SliceTest extends SliceContract {}
