exports_files(["exports.lds"])
