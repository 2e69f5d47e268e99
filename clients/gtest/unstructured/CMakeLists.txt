# lacuna-test's cases for CSR and blocked-ELL.
