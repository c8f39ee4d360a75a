# The licences of all that a built copy holds, gathered in one folder for each kind of package.
# licenses/ has the texts that the packages which we download leave out.
set(WGK_LICENCES ${PROJECT_BINARY_DIR}/licenses)
file(REMOVE_RECURSE ${WGK_LICENCES})

function(wgk_add_licence name file)
  configure_file(${file} ${WGK_LICENCES}/${name} COPYONLY)
endfunction()

function(wgk_add_kept_licences)
  foreach(name ${ARGN})
    wgk_add_licence(${name}.txt ${PROJECT_SOURCE_DIR}/licenses/${name}.txt)
  endforeach()
endfunction()

wgk_add_kept_licences(cli11 fmt nlohmann-json protozero)
